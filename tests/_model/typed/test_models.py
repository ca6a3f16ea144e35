"""Models on their way in and out."""

import pytest
from pydantic import BaseModel
from support import deployment, needs_models

import manifest_fixups as mf


class Limits(BaseModel):
    most: int = 5
    hard: bool = False


class Spec(BaseModel):
    replicas: int = 1
    limits: Limits = Limits()
    further: list[Limits] = []


class Scalable(BaseModel):
    spec: Spec


def written(change):
    web = mf.Resource.from_dict(deployment())
    with web.edit(Scalable) as typed:
        change(typed.spec)
    return {key: value for key, value in web.get("spec").items() if key in Spec.model_fields}


def test_what_is_assigned_is_written_and_other_defaults_are_not():
    assert written(lambda spec: None) == {}
    assert written(lambda spec: setattr(spec, "replicas", 1)) == {"replicas": 1}
    assert written(lambda spec: setattr(spec.limits, "most", 5)) == {"limits": {"most": 5}}
    assert written(lambda spec: spec.further.append(Limits(hard=False))) == {
        "further": [{"hard": False}]
    }


@needs_models
def test_a_dict_in_a_models_place_gets_the_real_keys_or_an_error():
    from kubernetes.client import V1Deployment

    web = mf.Resource.from_dict(deployment())
    with web.edit(V1Deployment) as typed:
        extra = {
            "name": "b",
            "security_context": {"run_as_user": 1},
            "resources": {"limits": {"a_b": "1"}},
        }
        typed.spec.template.spec.containers.append(extra)
    assert mf.kube.containers(web.read())[1] == {
        "name": "b",
        "securityContext": {"runAsUser": 1},
        "resources": {"limits": {"a_b": "1"}},
    }
    with pytest.raises(mf.ModelError, match="image_pul_policy"), web.edit(V1Deployment) as typed:
        typed.spec.template.spec.containers.append({"name": "c", "image_pul_policy": "Never"})


def test_a_clients_model_is_added_with_its_type():
    from kubernetes.client import V1ObjectMeta, V1Role

    added = mf.Manifest().add(V1Role(metadata=V1ObjectMeta(name="a", generate_name="b")))
    assert (added.api_version, added.kind) == ("rbac.authorization.k8s.io/v1", "Role")
    assert added.get("metadata") == {"name": "a", "generateName": "b"}


def test_a_selection_is_written_and_stays_in_its_manifest():
    manifest = mf.Manifest([deployment("a"), deployment("b")])
    assert [each.name for each in mf.loads(mf.dumps(manifest.select(name="b")))] == ["b"]
    for name in "cd":
        manifest.add(deployment(name), index=0)
    assert [each.name for each in manifest.select(kind="Deployment")] == list("dcab")
