"""The fields that keep an app OutOfSync."""

import pytest
from drifting import zero_fields
from records import recorded
from support import crd, deployment, obj

from manifest_fixups.kube import pointer
from manifest_fixups.kube._apply.drift import drifting_fields

REMOVE, WRITE = "remove it with a patch step", "write it out with a patch step"
MODES = ("client", "merge", "server")


def found_in(body, mode, definition=None):
    return [(pointer(path), *rest) for path, *rest in drifting_fields(body, definition, mode)]


def test_the_zero_values_that_a_real_server_leaves_out_of_a_crd():
    is_dropped = recorded("crd-zeros")
    for path, body in zero_fields().items():
        expected = [(pointer(path), "has a value that the server does not store", REMOVE)]
        assert found_in(body, "server") == expected * is_dropped[pointer(path)]
    assert 2 < list(is_dropped.values()).count(False) < 6


def webhooks(bundle, key="cert-manager.io/inject-ca-from"):
    hooks = [{"clientConfig": {"caBundle": bundle}}]
    return obj(
        "admissionregistration.k8s.io/v1/MutatingWebhookConfiguration",
        "a",
        annotations={key: "a/b"},
        webhooks=hooks,
    )


def role(**fields):
    return obj("rbac.authorization.k8s.io/v1/ClusterRole", "a", **fields)


def reading(**reference):
    field = {"resourceFieldRef": {"resource": "limits.cpu", **reference}}
    container = {"env": [{"valueFrom": field}]}
    volumes = [{"downwardAPI": {"items": [field]}}]
    return deployment(containers=[container], initContainers=[container], volumes=volumes)


INJECTED = [
    ("/webhooks/0/clientConfig/caBundle", "is overwritten by the injected certificate", REMOVE)
]
ADDED = ("is left out, and the server adds it", WRITE)
_HOLDERS = (
    "containers/0/env/0/valueFrom",
    "initContainers/0/env/0/valueFrom",
    "volumes/0/downwardAPI/items/0",
)


@pytest.mark.parametrize(
    ("body", "modes", "expected"),
    [
        (
            role(aggregationRule={"a": 1}, rules=[]),
            MODES,
            [("/rules", "is overwritten by the aggregation", REMOVE)],
        ),
        (role(aggregationRule={"a": 1}), (), []),
        (role(rules=[]), (), []),
        (
            obj("Service", "a", spec={"clusterIP": ""}),
            MODES[:2],
            [("/spec/clusterIP", "is empty, and the server fills it in", REMOVE)],
        ),
        (obj("Service", "a", spec={"clusterIP": "", "type": "ExternalName"}), (), []),
        (webhooks("Cg=="), MODES, INJECTED),
        (webhooks(""), ["client"], INJECTED),
        (webhooks(None), (), []),
        (webhooks("Cg==", key="other"), (), []),
        (
            reading(),
            ["merge"],
            [
                (f"/spec/template/spec/{holder}/resourceFieldRef/divisor", *ADDED)
                for holder in _HOLDERS
            ],
        ),
        (reading(divisor="1"), (), []),
        (
            obj(
                "apps/v1/StatefulSet",
                "a",
                spec={"volumeClaimTemplates": [{"kind": "a"}, {"apiVersion": "v1"}]},
            ),
            ["merge"],
            [(f"/spec/volumeClaimTemplates/{path}", *ADDED) for path in ("0/apiVersion", "1/kind")],
        ),
    ],
)
def test_what_drifts_under_each_way_of_comparing(body, modes, expected):
    assert [found_in(body, mode) for mode in MODES] == [
        expected * (mode in modes) for mode in MODES
    ]


def test_a_crds_default_drifts_only_inside_an_atomic_value():
    item = {"type": "object", "properties": {"a": {"default": 1}, "b": {"default": 1}, "c": {}}}
    keyed = {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["b"]}
    fields = {
        "plain": item,
        "whole": {"x-kubernetes-map-type": "atomic", "properties": {"inner": item}},
        "list": {"items": item},
        "keyed": {"items": item, **keyed},
    }
    definition, given = crd("Thing"), {"b": 2}
    definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = {"properties": fields}
    body = obj(
        "shop.example/v1/Thing",
        "a",
        plain=given,
        whole={"inner": given},
        list=[given],
        keyed=[given],
    )
    words = ("is left out, and its CRD adds a default", WRITE)
    assert found_in(body, "merge", definition) == [
        ("/whole/inner/a", *words),
        ("/list/0/a", *words),
    ]
    assert not found_in(body, "client", definition)
