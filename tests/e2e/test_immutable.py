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
            yield path, differential.Case(body, None, path, OTHER_CHOICES.get(value, other)).body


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
            refusals += status == 422
            if is_marked(body, new) != (status == 422):
                wrong.append((body["kind"], path, said[:150]))
    assert not wrong and refusals > 25, str(wrong)


def is_marked(old, new):
    how = {"applied_by": "kubectl", "sync_options": "ServerSideApply=true"}
    return any(each.refusal for each in mf.diff(mf.Manifest([old]), mf.Manifest([new]), **how))


def test_defaults_orders_and_addresses_are_marked_as_the_server_takes_them(server):
    env = [{"name": name, "value": "1"} for name in "AB"]
    probe = {"httpGet": {"port": 80}}
    main = {"name": "a", "image": "a:1", "env": env, "livenessProbe": probe}
    pod = {"restartPolicy": "Never", "serviceAccountName": "a", "containers": [main]}
    pod["volumes"] = [{"name": "v", "secret": {"secretName": "s"}}]
    job = obj("batch/v1/Job", "spelt", spec={"template": {"spec": pod}})
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    template = {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [main]}}
    spec = {"selector": {"matchLabels": {"a": "b"}}, "template": template}
    spec["volumeClaimTemplates"] = [{"metadata": {"name": "v"}, "spec": claim}]
    stateful = obj("apps/v1/StatefulSet", "spelt", spec=spec)
    secret = obj("Secret", "spelt", immutable=True, data={"a": "Yg=="})
    service = obj("Service", "spelt", spec={"clusterIP": "127.1.8.8", "ports": [{"port": 80}]})
    moved = {"clusterIP": "127.1.8.9", "clusterIPs": ["127.1.8.9"], "ports": [{"port": 80}]}
    in_pod, in_main = ("spec", "template", "spec"), ("spec", "template", "spec", "containers", 0)
    in_claim = ("spec", "volumeClaimTemplates", 0)
    cases = [
        (job, (*in_main, "env"), env[::-1]),
        (job, (*in_main, "imagePullPolicy"), "IfNotPresent"),
        (job, (*in_main, "imagePullPolicy"), "Always"),
        (job, (*in_main, "securityContext"), {}),
        (job, (*in_main, "workingDir"), ""),
        (job, (*in_main, "tty"), False),
        (job, (*in_pod, "securityContext"), {}),
        (job, (*in_pod, "hostNetwork"), False),
        (job, (*in_pod, "automountServiceAccountToken"), False),
        (job, (*in_pod, "nodeSelector"), {}),
        (job, (*in_pod, "nodeSelector"), {"a": ""}),
        (stateful, (*in_main, "env"), env[::-1]),
        (stateful, (*in_claim, "status"), {}),
        (stateful, (*in_claim, "spec", "storageClassName"), ""),
        (secret, ("type",), "Opaque"),
        (secret, ("data", "b"), ""),
        (service, ("spec", "clusterIPs"), ["127.1.8.8"]),
        (service, ("spec",), moved),
    ]
    for body in (job, stateful, secret, service):
        assert server.apply(body, dry_run=False)[0] == 201
    # Whatever the server fills in may be written out.
    stored = server.json("/apis/batch/v1/namespaces/default/jobs/spelt")
    cases.append((job, in_pod, stored["spec"]["template"]["spec"]))
    stored = server.json("/apis/apps/v1/namespaces/default/statefulsets/spelt")
    cases.append((stateful, ("spec",), stored["spec"]))
    verdicts = {
        (body["kind"], path, str(value)): (is_marked(body, new), server.apply(new)[0])
        for body, path, value in cases
        for new in [differential.Case(body, None, path, value).body]
    }
    agreed = {(True, 422), (False, 200)}
    assert {case: each for case, each in verdicts.items() if each not in agreed} == {}
    assert set(verdicts.values()) == agreed
