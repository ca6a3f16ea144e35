import json

import pytest
from support import deployment, fixed, kubectl_reads, stream

import manifest_fixups as mf

POD = ("spec", "template", "spec")


def on_container(**fields):
    return {"spec": {"template": {"spec": {"containers": [{"name": "main", **fields}]}}}}


def holder(**fields):
    return deployment(containers=[{"name": "main", "image": "web:1", **fields}])


def merged(target, patch):
    return fixed([target], mf.Patch("all", merge=patch)).one().get(*POD, "containers", 0)


def variables(names):
    return [{"name": name} for name in names]


def test_a_pod_in_a_custom_resource_merges_as_a_pod():
    rollout = holder() | {"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout"}
    assert merged(rollout, on_container(tty=True)) == {
        "name": "main",
        "image": "web:1",
        "tty": True,
    }


def test_an_alternative_takes_the_place_of_the_other():
    target = holder(env=[{"name": "A", "value": "1"}], livenessProbe={"tcpSocket": {"port": 1}})
    env = [{"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}]
    probe = {"exec": {"command": ["true"]}}
    container = merged(target, on_container(env=env, livenessProbe=probe))
    assert (container["env"], container["livenessProbe"]) == (env, probe)


def test_a_new_variable_comes_after_the_one_that_it_uses():
    target = holder(env=[{"name": "HOST", "value": "db"}])
    container = merged(target, on_container(env=[{"name": "URL", "value": "http://$(HOST)"}]))
    assert [each["name"] for each in container["env"]] == ["HOST", "URL"]


@pytest.mark.parametrize("name", ["mian", "*"])
def test_a_container_without_an_image_is_not_added(name):
    with pytest.raises(mf.FixupError, match="image"):
        merged(holder(), on_container(name=name, tty=True))


@pytest.mark.parametrize(("order", "added"), [("CBA", ""), ("BDA", "D"), ("DEC", "DE"), ("CA", "")])
def test_set_element_order_does_what_kubectl_does(order, added):
    fields = {"$setElementOrder/env": variables(order), "env": variables(added)}
    target, patch = holder(env=variables("ABC")), on_container(**fields)
    (theirs,) = kubectl_reads(stream(target), json.dumps(patch), "strategic")
    assert mf.Manifest([target]).apply(mf.Patch("all", merge=patch)).one().read() == theirs
