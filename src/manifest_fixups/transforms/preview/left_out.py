"""What a cluster has only once, so that a preview has to leave it to the original."""

from collections.abc import Iterator

from manifest_fixups import analysis, kube
from manifest_fixups._data import JsonObject
from manifest_fixups._model import Resource
from manifest_fixups.kube._pods import POLICY_GROUPS, flags_of
from manifest_fixups.transforms.preview.catch_all import has_a_shared_gateway

_ADMISSION = "admissionregistration.k8s.io"
_SHARED_KINDS = (
    kube.CRD,
    ("apiregistration.k8s.io", "APIService"),
    ("", "PersistentVolume"),
    ("", "Node"),
    ("storage.k8s.io", "CSIDriver"),
    ("networking.k8s.io", "ServiceCIDR"),
    ("networking.k8s.io", "IPAddress"),
    # These stand for something outside the cluster, which they change or delete.
    ("snapshot.storage.k8s.io", "VolumeSnapshotContent"),
    ("external-secrets.io", "PushSecret"),
    ("external-secrets.io", "ClusterPushSecret"),
    ("elbv2.k8s.aws", "TargetGroupBinding"),
)
_SHARED_GROUPS = (_ADMISSION, "apiextensions.k8s.io", "apiregistration.k8s.io")
_SHARED_RESOURCES = (
    *("customresourcedefinitions", "apiservices"),
    *("mutatingwebhookconfigurations", "validatingwebhookconfigurations"),
    *("validatingadmissionpolicies", "validatingadmissionpolicybindings"),
)
_READING = ("get", "list", "watch")


def to_leave_out(survey: analysis.Survey, system_namespaces: frozenset[str]) -> list[Resource]:
    """The shared objects, and the Jobs that are there to change one of them."""
    shared = [each for each in survey if _is_shared(survey, each, system_namespaces)]
    names = {each.name for each in shared}
    jobs = survey.manifest.select(group="batch", kind="Job")
    installers = set(_accounts_that_write_crds(survey)) if jobs else set()
    for job in jobs:
        flags = [each for each in flags_of(survey.body(job)) if each.value in names]
        patches_one = any("webhook" in each.name or "apiservice" in each.name for each in flags)
        accounts = [each for each in survey.references(job) if each.kind == "ServiceAccount"]
        if patches_one or any(each.name in installers and "crd" in job.name for each in accounts):
            shared.append(job)
    return shared


def withdraw_rights(role: JsonObject) -> None:
    """Operators write their certificate into their webhooks and CRDs, which are the original's."""
    rules = []
    for rule in kube.mappings_at(role, ("rules", "*")):
        shared = _shared_and_written(rule)
        if not shared:
            rules.append(rule)
            continue
        if others := [each for each in rule["resources"] if each not in shared]:
            rules.append(rule | {"resources": others})
        if verbs := [each for each in _READING if each in rule["verbs"] or "*" in rule["verbs"]]:
            rules.append(rule | {"resources": shared, "verbs": verbs})
    if any(map(_shared_and_written, kube.mappings_at(role, ("rules", "*")))):
        role["rules"] = rules


def _is_shared(survey: analysis.Survey, resource: Resource, system: frozenset[str]) -> bool:
    kind = resource.group_kind
    if kind == kube.NAMESPACE:
        return resource.name in system
    if "crossplane.io/external-name" in resource.annotations:
        return True
    if kind[1] in ("TCPRoute", "UDPRoute"):
        # It has no host by which the gateway could tell it from the original.
        return has_a_shared_gateway(survey.body(resource))
    is_policy = kind[0].endswith(POLICY_GROUPS) and bool(survey.scopes[kind].cluster)
    is_policy |= kind[0].endswith("gatekeeper.sh")
    return kind in _SHARED_KINDS or kind[0] == _ADMISSION or is_policy


def _shared_and_written(rule: JsonObject) -> list[str]:
    if all(verb in _READING for _, verb in kube.values_at(rule, ("verbs", "*"))):
        return []
    resources = [each for _, each in kube.values_at(rule, ("resources", "*"))]
    groups = [each for _, each in kube.values_at(rule, ("apiGroups", "*"))]
    if groups and all(each in _SHARED_GROUPS for each in groups):
        return resources
    return [each for each in resources if str(each).partition("/")[0] in _SHARED_RESOURCES]


def _accounts_that_write_crds(survey: analysis.Survey) -> Iterator[str]:
    for binding in survey.manifest.select(kind="ClusterRoleBinding"):
        references = survey.references(binding)
        roles = [r for each in references if "roleRef" in each.path for r in survey.providers(each)]
        rules = [rule for r in roles for rule in kube.mappings_at(survey.body(r), ("rules", "*"))]
        if any("customresourcedefinitions" in _shared_and_written(rule) for rule in rules):
            yield from (each.name for each in references if each.kind == "ServiceAccount")
