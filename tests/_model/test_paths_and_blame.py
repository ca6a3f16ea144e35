"""Dotted paths, and what an error says of a user's own step."""

import json

import pytest
from support import deployment, needs_models
from sync_stories import with_container

import manifest_fixups as mf
from manifest_fixups.testing import ABSENT, assert_values

POD = "spec.template.spec"


@pytest.fixture
def web():
    body = with_container(deployment(), name="web", env=[{"name": "A", "value": "hunter2"}])
    body["metadata"]["labels"] = {"app.kubernetes.io/name": "shop"}
    return mf.Manifest([body]).one()


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (f"{POD}.containers[name=web].image", "nginx:1.27"),
        (f'{POD}.containers[?(@.name == "web")].image', "nginx:1.27"),
        (f"{POD}.containers[0].env[name=A].value", "hunter2"),
        (f"{POD}.containers.0.name", "web"),
        (f"{POD}.containers[*].name", ["web"]),
        ("metadata.labels.app.kubernetes.io/name", "shop"),
        ('metadata.labels["app.kubernetes.io/name"]', "shop"),
        (r"metadata.labels.app\.kubernetes\.io/name", "shop"),
        ("kind", "Deployment"),
    ],
)
def test_a_path(web, path, value):
    assert web.get(path) == web[path] == value and path in web


def test_what_is_missing_is_none_or_an_error_with_the_nearest(web):
    assert web.get("spec.replicas") is web.get(f"{POD}.containers[name=sidecar].image") is None
    with pytest.raises(KeyError, match="did you mean 'template'"):
        web["spec.templat.spec"]
    with pytest.raises(mf.SelectionError, match="did you mean 'web'"):
        web.get(f"{POD}.containers[name=wbe].image")
    with pytest.raises(mf.ConfigError, match="is no path"):
        web.get("spec..replicas")


def a_missing_key(manifest):
    manifest.one().read()["spec"]["replicaz"]


def in_a_library(manifest):
    json.loads(manifest.one()[f"{POD}.containers[0].env[0].value"])


def a_key_from_the_data(manifest):
    {}[manifest.one()[f"{POD}.containers[0].env[0].value"]]


def a_missing_attribute(manifest):
    manifest.one().typed().spec.strategy.rolling_update = None


@pytest.mark.parametrize(
    ("step", "field"),
    [
        (a_missing_key, "replicaz"),
        (in_a_library, None),
        (a_key_from_the_data, None),
        pytest.param(a_missing_attribute, "rolling_update", marks=needs_models),
    ],
)
def test_an_error_names_the_users_line_the_object_and_the_field(web, step, field):
    with pytest.raises(mf.TransformError) as raised:
        mf.Manifest([web]).apply(step)
    place = f"{__file__}:{step.__code__.co_firstlineno + 1}"
    assert raised.value.resource == "Deployment/web"
    assert str(raised.value).endswith(f"{place}, about the field {field!r}" if field else place)


def test_a_label_is_found_beside_one_that_is_the_start_of_its_key(web):
    web.set_label("app", "other")
    assert web["metadata.labels.app.kubernetes.io/name"] == "shop"
    assert web["metadata.labels.app"] == "other"
    absent = ("metadata.labels.app.kubernetes.io/part-of", "metadata.annotations.a.example/b")
    assert_values(web, dict.fromkeys(absent, ABSENT))


def test_no_question_is_answered_wrongly_in_silence(web):
    with pytest.raises(TypeError, match="no default"):
        web.get("spec.replicas", 1)
    assert f"{POD}.containers[0].ports" not in web
    with pytest.raises(KeyError, match="did you mean image"):
        assert f"{POD}.containers[0].imgae" not in web
