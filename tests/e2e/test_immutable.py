"""The table of immutable fields, held to a real API server."""

import differential
import pytest
from support import FIXTURES, obj

import manifest_fixups as mf

pytestmark = [pytest.mark.e2e, pytest.mark.xdist_group("cluster")]

POD = {
    "containers": [{"name": "a", "image": "a", "args": ["x"]}],
    "automountServiceAccountToken": False,
}
FURTHER = [
    obj("Pod", "p", spec=POD),
    obj("ConfigMap", "frozen", immutable=True, data={"a": "b"}),
    obj("node.k8s.io/v1/RuntimeClass", "r", handler="runc"),
    obj("storage.k8s.io/v1/CSIDriver", "d", spec={"attachRequired": True, "podInfoOnMount": True}),
    obj("discovery.k8s.io/v1/EndpointSlice", "e", addressType="IPv4", endpoints=[]),
]
OTHER_CHOICES = {
    "Parallel": "OrderedReady",
    "ReadWriteOnce": "ReadWriteMany",
    "Filesystem": "Block",
    "Delete": "Retain",
    "Immediate": "WaitForFirstConsumer",
    "kubernetes.io/tls": "Opaque",
    "Role": "ClusterRole",
    "IPv4": "IPv6",
    "Indexed": "NonIndexed",
    "None": "127.1.9.9",
}


def changes(body):
    for path in {path: None for path, _ in differential.mistakes(body)}:
        value = mf.Resource.from_dict(body).get(*path) if len(path) < 7 else None
        if isinstance(value, (str, int)):
            other = (
                not value
                if type(value) is bool
                else value + 1
                if type(value) is int
                else f"{value}x"
            )
            yield path, differential.with_mistake(body, path, OTHER_CHOICES.get(value, other))


def test_a_change_is_marked_exactly_where_the_server_refuses_it(server):
    server.create(obj("ServiceAccount", "default"), dry_run=False)
    skipped = ("APIService", "CustomResourceDefinition", "Oven", "MutatingWebhookConfiguration")
    skipped += ("ResourceQuota", "LimitRange")  # These would affect the other tests.
    bodies = [
        each.read() for each in mf.load(FIXTURES / "accepted.yaml") if each.kind not in skipped
    ]
    wrong, refusals = [], 0
    for body in [*bodies, *FURTHER]:
        body["metadata"] = {"name": f"updated-{body['metadata']['name']}"}
        valid = [(path, new) for path, new in changes(body) if server.create(new)[0] == 201]
        assert server.apply(body, dry_run=False)[0] == 201
        for path, new in valid:
            status, said = server.apply(new)
            marked = any(
                each.immutable for each in mf.diff(mf.Manifest([body]), mf.Manifest([new]))
            )
            refusals += status == 422
            if marked != (status == 422):
                wrong.append((body["kind"], path, said[:150]))
    assert not wrong and refusals > 25, str(wrong)
