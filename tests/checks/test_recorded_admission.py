"""Pod Security and admission policies beside what a real API server said."""

import admission
import pytest
from records import recorded
from support import needs_cel, obj

import manifest_fixups as mf
from manifest_fixups._data import dig
from manifest_fixups.kube._pod_security import enforced_by, violations

# Each of the server's checks, with the fields that it is about.
FIELDS = {
    "host namespaces": {"hostNetwork", "hostPID", "hostIPC"},
    "hostPath volumes": {"hostPath"},
    "restricted volume types": {"hostPath", "nfs"},
    "non-default capabilities": {"capabilities"},
    "unrestricted capabilities": {"capabilities"},
    "forbidden sysctls": {"sysctls"},
    "forbidden AppArmor profile": {"appArmorProfile", "annotations"},
    "forbidden AppArmor profiles": {"appArmorProfile", "annotations"},
    "probe or lifecycle host": {"livenessProbe", "readinessProbe", "startupProbe", "lifecycle"},
}


def is_about(check, details, path):
    """Whether a check that the server names is about the field at `path`, in that container."""
    is_in_container = "containers" in path or "initContainers" in path
    container = '"init"' if "initContainers" in path else '"main"'
    fields = FIELDS.get(check) or {check.partition(" ")[0].partition("=")[0]}
    return not fields.isdisjoint(path) and (container in details or not is_in_container)


@pytest.mark.parametrize("level", admission.LEVELS)
def test_pod_security_objects_to_the_fields_that_the_server_does(level):
    cases, labels = admission.single_changes(), admission.LEVELS[level]
    record = {name: said for name, said in recorded("pod-security").items() if level in name}
    assert sum(map(bool, record.values())) > 15 and sum(not said for said in record.values()) > 15
    home = mf.Manifest([obj("Namespace", level, labels=labels)])
    for name, said in record.items():
        pod = cases[name][0]
        paths = [each.path for each in violations(pod, ("spec",), *enforced_by(labels))]
        assert all(any(is_about(*check, path) for check in said.items()) for path in paths), name
        assert all(any(is_about(*check, path) for path in paths) for check in said.items()), name
        found = [f for f in mf.check(mf.Manifest([pod]), policies=home) if f.rule == "pod-security"]
        assert all(dig(pod, path[:2]) is not None for path in paths), name
        assert [finding.path for finding in found] == list(map(mf.kube.pointer, paths[:1])), name
        assert all(
            " at the " in finding.message and "None" not in finding.message for finding in found
        )


@needs_cel
def test_policies_say_what_the_server_does():
    cases, said = admission.policy_cases(), {}
    for name, (body, cluster) in cases.items():
        found = mf.check(mf.Manifest([body]), policies=mf.Manifest(cluster))
        # What a policy has against an object's pods shows only when the pods are made.
        own = [f for f in found if f.rule == "admission-policy" and "its pods" not in f.message]
        said[name] = own[0].severity if own else "allowed"
    assert said == recorded("policies")
