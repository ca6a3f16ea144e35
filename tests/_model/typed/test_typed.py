import pytest
from kubernetes import client
from kubernetes.client import V1Container, V1Deployment
from pydantic import BaseModel, Field, SecretStr
from support import needs_models, obj

import manifest_fixups as mf

FIRST = """\
        - name: first
          fromTheFuture: 1
"""
SECOND = """\
        - name: second  # kept
          image: 'a:1'
          alsoNew: 2
          resources: {limits: {cpu: 1, memory: 0.5}}
"""
TEXT = f"""\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  creationTimestamp: 2001-01-01T00:00:00+00:00
  labels:
    empty:
spec:
  replicas: 1
  selector: {{}}
  template:
    spec:
      containers:
{FIRST}{SECOND}"""


def after(change):
    [resource] = mf.loads(TEXT)
    with resource.edit(V1Deployment) as deployment:
        change(deployment.spec, deployment.spec.template.spec.containers)
    return resource.text


@needs_models
def test_ordinary_chart_output_loads():
    deployment = mf.loads(TEXT).one().typed()
    assert isinstance(deployment, V1Deployment)
    assert deployment.spec.template.spec.containers[1].resources.limits["cpu"] == "1"


@needs_models
def test_only_the_change_is_written_back():
    assert after(lambda spec, _: None) == TEXT
    assert after(lambda spec, _: setattr(spec, "replicas", 3)) == TEXT.replace("cas: 1", "cas: 3")
    assert after(lambda spec, _: setattr(spec, "replicas", None)) == TEXT.replace(
        "  replicas: 1\n", ""
    )


@needs_models
def test_list_items_keep_their_own_unknown_fields():
    def remove_and_edit(_, containers):
        del containers[0]
        containers[0].image = "a:2"

    def replace(_, containers):
        containers[0] = V1Container(name="new")

    assert after(remove_and_edit) == TEXT.replace(FIRST, "").replace("a:1", "a:2")
    assert after(lambda _, items: items.reverse()) == TEXT.replace(FIRST + SECOND, SECOND + FIRST)
    assert after(replace) == TEXT.replace(FIRST, "        - name: new\n")


def test_any_model_serves_a_custom_resource():
    class Spec(BaseModel):
        max_size: int = Field(alias="maxSize")
        colour: str = "green"
        tags: list[str] = []
        token: SecretStr

    class Tree(BaseModel):
        spec: Spec

    spec = {"maxSize": 1, "other": True, "token": "old"}
    resource = mf.Resource.from_dict(obj("shop.example/v1/Tree", "a", spec=spec))
    with resource.edit(Tree) as tree:
        tree.spec.max_size, tree.spec.token = 2, SecretStr("new")
        tree.spec.tags.append("x")
    assert resource.get("spec") == {"maxSize": 2, "other": True, "token": "new", "tags": ["x"]}


@needs_models
def test_the_model_goes_by_group_too():
    event = obj("events.k8s.io/v1/Event", "a", eventTime="2001-01-01T00:00:00Z")
    assert type(mf.Resource.from_dict(event).typed()).__name__ == "EventsV1Event"
    with pytest.raises(mf.ModelError, match="no model"):
        mf.Resource.from_dict(obj("serving.knative.dev/v1/Service", "a")).typed()


@needs_models
def test_a_misfit_names_the_path_and_not_the_value():
    with pytest.raises(mf.ModelError, match=r"V1Deployment: /spec/replicas must be of type int$"):
        mf.loads(TEXT.replace("replicas: 1", "replicas: s3cret")).one().typed()


def test_an_old_client_gives_a_clear_error(monkeypatch):
    old = type("V1ObjectMeta", (), {"__module__": "kubernetes.client.models.v1_object_meta"})
    monkeypatch.setattr("kubernetes.client.models.V1ObjectMeta", old)
    for model in (None, old):
        with pytest.raises(mf.ModelError, match="need kubernetes 37 or newer"):
            mf.loads(TEXT).one().typed(model)


@needs_models
@pytest.mark.parametrize(
    ("body", "model"),
    [
        (obj("autoscaling/v2/HorizontalPodAutoscaler", "a"), "V1HorizontalPodAutoscaler"),
        (obj("serving.knative.dev/v1/Service", "a", spec={"template": {}}), "V1Service"),
    ],
)
def test_the_model_of_another_version_or_group_is_refused(body, model):
    with pytest.raises(mf.ModelError, match="the wrong model"):
        mf.Resource.from_dict(body).typed(getattr(client, model))


@needs_models
def test_a_custom_kind_that_extends_a_built_in_one_loads_as_that():
    rollout = mf.loads(TEXT.replace("apps/v1", "argoproj.io/v1").replace("Deployment", "Rollout"))
    assert rollout.one().typed(V1Deployment).spec.replicas == 1


@needs_models
@pytest.mark.parametrize(
    ("item", "message"),
    [
        (lambda: {"name": "a", "image": 1}, "/containers/2/image must be a string"),
        (lambda: "a", "/containers/2 must be a mapping"),
        (lambda: {"name": "a", "imagee": "a"}, "no field 'imagee'"),
        (lambda: client.V1EnvVar(name="a"), "where a V1Container belongs"),
    ],
)
def test_what_is_put_into_a_list_is_checked(item, message):
    with pytest.raises(mf.ModelError, match=message):
        after(lambda _, containers: containers.append(item()))


@needs_models
def test_python_names_are_translated_inside_a_tuple():
    item = {"name": "a", "ports": ({"container_port": 80},), "fromTheFuture": 2}
    assert "containerPort: 80" in after(lambda _, containers: containers.append(item))


@needs_models
def test_bytes_have_to_be_base64():
    secret = mf.Resource.from_dict(obj("Secret", "a", data={"a": "YQ=="}))
    with secret.edit(client.V1Secret) as model:
        model.data["b"] = b"Yg=="
    assert secret.get("data", "b") == "Yg=="
    with pytest.raises(mf.ModelError, match="base64"), secret.edit(client.V1Secret) as model:
        model.data["c"] = b"raw text"
    with pytest.raises(mf.ModelError, match="base64"):
        mf.Manifest().add(client.V1Secret(metadata={"name": "a"}, data={"a": b"raw text"}))
