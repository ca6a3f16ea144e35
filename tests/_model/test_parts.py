"""Pods and embedded files, and that no edit of a part is lost in silence."""

from base64 import b64encode

import pytest
from support import deployment, needs_models, obj, stream

import manifest_fixups as mf
from manifest_fixups.testing import assert_values

FILE = "# Ask first.\nlevel:   debug  # Why.\nports: [80,  81]\n"


def encoded(text):
    return b64encode(text.encode()).decode()


@needs_models
def test_pods_of_any_kind_are_typed_and_keep_their_lines():
    template = deployment()["spec"]["template"]
    text = stream(
        deployment(),
        obj("batch/v1/CronJob", "a", spec={"jobTemplate": {"spec": {"template": template}}}),
        obj("shop.example/v1/Worker", "a", spec={"template": template}),
        obj("ConfigMap", "a"),
    ).replace("name: main", "name:   main  # Kept.")
    manifest = mf.loads(text)
    assert [pod.resource.kind for pod in manifest.pods()] == ["Deployment", "CronJob", "Worker"]
    for pod in manifest.pods():
        with pod.edit() as spec:
            spec.containers[0].image = "nginx:1.28"
    assert mf.dumps(manifest) == text.replace("nginx:1.27", "nginx:1.28")


@pytest.mark.parametrize(
    ("kind", "field", "stored"),
    [("ConfigMap", "data", str), ("Secret", "stringData", str), ("Secret", "data", encoded)],
)
@pytest.mark.parametrize("text", [FILE, '{"level":  "debug", "ports": [80,  81]}'])
def test_an_embedded_file_keeps_its_other_lines(kind, field, stored, text):
    holder = mf.loads(stream(obj(kind, "a", **{field: {"app.conf": stored(text)}}))).one()
    with holder.embedded(f"{field}.app.conf").edit() as config:
        config["level"] = "warn"
    assert holder.get(field, "app.conf") == stored(text.replace("debug", "warn"))
    assert_values(holder, {f"{field}.app.conf.ports[1]": 81})


def test_an_embedded_file_that_is_missing_is_an_error():
    holder = mf.loads(stream(obj("ConfigMap", "a", data={"app.yaml": FILE}))).one()
    with pytest.raises(mf.SelectionError, match=r"has no text at data\.ap\.yaml.*app\.yaml"):
        holder.embedded("data.ap.yaml").read()


@pytest.mark.parametrize(
    "change",
    [
        lambda web: web["spec"].__setitem__("replicas", 4),
        lambda web: web["spec"]["template"]["metadata"].update(name="a"),
        lambda web: web["spec.template.spec.containers"].append({}),
        lambda web: web["spec.template.spec.containers"][0].pop("image"),
    ],
)
def test_a_write_to_a_copy_is_an_error(change):
    with pytest.raises(TypeError, match="edit"):
        change(mf.Resource.from_dict(deployment()))


def test_get_takes_no_default():
    with pytest.raises(TypeError, match="default"):
        mf.Resource.from_dict(obj("Secret", "a", type="kubernetes.io/tls")).get("type", "Opaque")


@pytest.mark.parametrize("function", [mf.kube.containers, mf.kube.pod_specs])
def test_a_function_of_plain_data_refuses_a_resource(function):
    with pytest.raises(TypeError, match=r"resource\.read\(\)"):
        list(function(mf.Resource.from_dict(deployment())))


def test_the_librarys_advice_is_for_python(tmp_path):
    (tmp_path / "a.yaml").write_text("# Switched off.\n")
    with pytest.raises(mf.InputError, match="allow_empty"):
        mf.load(tmp_path / "a.yaml")
