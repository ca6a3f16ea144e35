"""References, images and pods in kinds that no table knows."""

import base64

import pytest
from lifecycle import in_wave
from support import cli, fixed, obj, stream, turn_of

import manifest_fixups as mf
from manifest_fixups import kube

KINDS = ("Secret", "ConfigMap", "Service", "ServiceAccount", "x.example/v1/Tank")


def vat(spec):
    return obj("x.example/v1/Vat", "vat", "a", spec=spec)


@pytest.mark.parametrize(
    ("kind", "spec_for"),
    [
        ("secret", lambda name: {"tls": {"caSecretName": name}}),
        ("secret", lambda name: {"oauth_token_secret": name}),
        ("secret", lambda name: {"login": {"name": name, "key": "password"}}),
        (
            "secret",
            lambda name: {"pullSecrets": [{"name": name}], "credentialsRef": {"name": name}},
        ),
        ("configmap", lambda name: {"rules": {"configMapKeyRef": {"name": name, "key": "a"}}}),
        ("configmap", lambda name: {"from": [{"kind": "ConfigMap", "name": name}]}),
        ("service", lambda name: {"routes": [{"backendRefs": [{"name": name, "port": 80}]}]}),
        ("serviceaccount", lambda name: {"podTemplate": {"spec": {"serviceAccountName": name}}}),
        (
            "tank",
            lambda name: {"tankRef": {"name": name}, "source": {"kind": "Tank", "name": name}},
        ),
        ("old", lambda name: {"users": [{"name": name}], "tracing": {"serviceName": name}}),
        ("old", lambda name: {"secretRef": {"name": name, "namespace": "b"}, "host": name}),
        ("old", lambda name: {"selector": {"matchLabels": {"service": name}}, "secretKey": name}),
    ],
)
def test_a_field_follows_the_kind_that_its_shape_says(kind, spec_for):
    words = [each.rpartition("/")[2] for each in KINDS]
    steps = [mf.Rename({"kind": word}, name=word.lower()) for word in words]
    result = fixed([*(obj(each, "old", "a") for each in KINDS), vat(spec_for("old"))], *steps)
    assert result.one(kind="Vat").get("spec") == spec_for(kind)


def test_a_guess_is_never_dangling_but_the_plan_heeds_it():
    assert not mf.check(
        mf.Manifest([vat({"secretName": "s"})]), disable=["unknown-scope", "undeclared-namespace"]
    )
    cluster = obj("postgresql.cnpg.io/v1/Cluster", "db", spec={"superuserSecret": {"name": "s"}})
    planned = fixed([in_wave(cluster, -1), obj("Secret", "s")], mf.SyncPlan())
    assert turn_of(planned.one(name="s")).wave == -1


def test_a_key_that_ends_in_image_holds_one():
    spec = {
        "exporter": {"image": "shop/exporter"},
        "backup_docker_image": "backup:1",
        "build": {"output": {"image": "quay.io/shop/built:1"}},
        "driver": {"repository": "nvcr.io/nvidia", "image": "driver"},
        "logoImage": "logo.png",
    }
    assert kube.images(vat(spec)) == ["backup:1"]
    # Without a registry or a tag it may as well be a machine's disk, so it is only pointed out.
    said = cli("images", stdin=stream(vat(spec))).stderr
    assert "/spec/exporter/image may name an image" in said and "logoImage" not in said


def test_an_image_in_base64_is_named_and_a_picture_is_none():
    secret = obj("Secret", "a", data={"SIDECAR_IMAGE": base64.b64encode(b"shop/side:1").decode()})
    picture = obj("ConfigMap", "b", data={"a.json": '{"image": "data:image/png;base64,AA=="}'})
    done = cli("images", stdin=stream(secret, picture))
    said = done.stdout + done.stderr
    assert "Secret/a" in said and "ConfigMap" not in said and "side:1" not in said


def test_house_rules_reach_a_template_without_containers_or_name_the_object():
    rule = mf.Pods(defaults={"priorityClassName": "low"})
    reached = fixed([vat({"podTemplate": {"spec": {}}})], rule)
    assert reached.one().get("spec", "podTemplate", "spec") == {"priorityClassName": "low"}
    for spec, warnings in (({"replicaCount": 1}, 1), ({"topic": "a", "replicas": 3}, 0)):
        assert len(fixed([vat(spec)], rule).warnings) == warnings


def test_a_template_without_containers_gets_a_checksum():
    volumes = [{"name": "a", "secret": {"secretName": "s"}}]
    objects = [obj("Secret", "s", "a"), vat({"podTemplate": {"spec": {"volumes": volumes}}})]
    result = fixed(objects, mf.Checksums()).one(kind="Vat")
    assert result.get("spec", "podTemplate", "metadata", "annotations")
