"""The rules of each kind, with those of roles, ConfigMaps, Secrets and Namespaces."""

import base64
import json
from collections.abc import Callable

from manifest_fixups.kube._api.formats import is_base64
from manifest_fixups.kube._api.names import is_placeholder
from manifest_fixups.kube._validate import common_rules as common, forms
from manifest_fixups.kube._validate.field import Field
from manifest_fixups.kube._validate.rules import (
    admission,
    definitions,
    devices,
    limits,
    networking,
    services,
    volumes,
    workloads,
)

_RBAC = "rbac.authorization.k8s.io"
_MOST_BYTES = 1 << 20
_KEYS_OF_TYPES = {
    "kubernetes.io/tls": ("tls.crt", "tls.key"),
    "kubernetes.io/ssh-auth": ("ssh-privatekey",),
    "kubernetes.io/dockercfg": (".dockercfg",),
    "kubernetes.io/dockerconfigjson": (".dockerconfigjson",),
}
_PREFIX = "pod-security.kubernetes.io/"
_MODES = ("enforce", "audit", "warn")
_VERSION = forms.matching(r"latest|v1\.(?:0|[1-9][0-9]*)", "latest, or a version such as v1.34")
_ADMISSION = "admissionregistration.k8s.io"


def role(body: Field) -> None:
    for rule in body["rules"]:
        rule["verbs"].required()
        if not (urls := rule["nonResourceURLs"]):
            rule["apiGroups"].required()
            rule["resources"].required()
        elif body["kind"].value == "Role":
            urls.forbidden("in a Role")
        else:
            for field in rule.given("apiGroups", "resources", "resourceNames"):
                field.forbidden("beside nonResourceURLs")
    for aggregation in body.given("aggregationRule"):
        for selector in aggregation["clusterRoleSelectors"].required():
            common.label_selector(selector)


def binding(body: Field) -> None:
    reference = body["roleRef"]
    reference["apiGroup"].one_of(_RBAC)
    kinds = ("ClusterRole", "Role") if body["kind"].value == "RoleBinding" else ("ClusterRole",)
    reference["kind"].one_of(*kinds)
    reference["name"].fits(forms.PATH_SEGMENT)
    for subject in body["subjects"]:
        kind = subject["kind"].one_of("ServiceAccount", "User", "Group")
        if kind.value == "ServiceAccount":
            subject["name"].fits(forms.DNS_NAME)
            subject["apiGroup"].forbidden("for a ServiceAccount")
        elif kind.text:
            subject["apiGroup"].one_of(_RBAC)


def config_map(body: Field) -> None:
    _content(body, plain="data", encoded="binaryData")
    for entry in body["binaryData"].entries():
        if body["data"][str(entry.key)].value is not None:
            entry.fail("is a key of data too")


def secret(body: Field) -> None:
    content, sort = _content(body, plain="stringData", encoded="data"), body["type"].text
    if body["data"].is_unknown or body["stringData"].is_unknown:
        return
    for key in _KEYS_OF_TYPES.get(sort or "", ()):
        place = body["stringData" if body["stringData"][key] else "data"][key]
        if key not in content or (key == "ssh-privatekey" and content[key] == b""):
            place.fail(f"is required in a Secret of type {sort}")
        elif key.startswith(".docker") and not _may_be_json_mapping(content[key]):
            place.fail("must be a JSON object")
    if sort == "kubernetes.io/basic-auth" and not content.keys() & {"username", "password"}:
        body["data"].fail(f"must have a username or a password in a Secret of type {sort}")
    if sort == "kubernetes.io/service-account-token":
        account = body["metadata"]["annotations"]["kubernetes.io/service-account.name"]
        account.required(f"in a Secret of type {sort}")


def _content(body: Field, plain: str, encoded: str) -> dict[str | int, bytes | None]:
    """Check the data of a ConfigMap or a Secret, and return each key's bytes where known."""
    content: dict[str | int, bytes | None] = {}
    for field in body.given(encoded, plain):
        field.keys_fit(forms.CONFIG_KEY)
        for entry in field.entries():
            text = "" if entry.value is None else entry.value
            if not isinstance(text, str) or (field.key == encoded and not is_base64(text)):
                content[entry.key] = None
            else:
                content[entry.key] = text.encode() if field.key == plain else base64.b64decode(text)
    if sum(len(value or b"") for value in content.values()) > _MOST_BYTES:
        body["data"].fail(f"must hold at most {_MOST_BYTES} bytes")
    return content


def _may_be_json_mapping(content: bytes | None) -> bool:
    if content is None or is_placeholder(content.decode(errors="replace")):
        return True
    try:
        return isinstance(json.loads(content), (dict, type(None)))
    except (ValueError, RecursionError):
        return False


def service_account(body: Field) -> None:
    for reference in body["secrets"]:
        for entry in reference.entries():
            if entry.key != "name":
                entry.dropped("since only the name counts")


def namespace(body: Field) -> None:
    common.metadata(body["spec"], "v1")  # It has finalizers too.
    labels = body["metadata"]["labels"]
    for mode in _MODES:
        labels[_PREFIX + mode].one_of("privileged", "baseline", "restricted", even_empty=True)
        labels[f"{_PREFIX}{mode}-version"].fits(_VERSION, even_empty=True)


RULES: dict[str, Callable[[Field], None]] = {
    "Pod": workloads.pod,
    "PodTemplate": workloads.pod_template,
    "ReplicationController": workloads.replica_set,
    "ReplicaSet.apps": workloads.replica_set,
    "Deployment.apps": workloads.deployment,
    "DaemonSet.apps": workloads.daemon_set,
    "StatefulSet.apps": workloads.stateful_set,
    "Job.batch": workloads.job,
    "CronJob.batch": workloads.cron_job,
    "Namespace": namespace,
    "ConfigMap": config_map,
    "Secret": secret,
    "ServiceAccount": service_account,
    "Service": services.service,
    "Endpoints": services.endpoints,
    "EndpointSlice.discovery.k8s.io": services.endpoint_slice,
    "Ingress.networking.k8s.io": networking.ingress,
    "IngressClass.networking.k8s.io": networking.ingress_class,
    "NetworkPolicy.networking.k8s.io": networking.network_policy,
    "PersistentVolumeClaim": volumes.persistent_volume_claim,
    "PersistentVolume": volumes.persistent_volume,
    "StorageClass.storage.k8s.io": volumes.storage_class,
    "CSIDriver.storage.k8s.io": volumes.csi_driver,
    f"Role.{_RBAC}": role,
    f"ClusterRole.{_RBAC}": role,
    f"RoleBinding.{_RBAC}": binding,
    f"ClusterRoleBinding.{_RBAC}": binding,
    "PodDisruptionBudget.policy": limits.disruption_budget,
    "HorizontalPodAutoscaler.autoscaling": limits.autoscaler,
    "ResourceQuota": limits.quota,
    "LimitRange": limits.limit_range,
    "PriorityClass.scheduling.k8s.io": limits.priority_class,
    "RuntimeClass.node.k8s.io": limits.runtime_class,
    f"MutatingWebhookConfiguration.{_ADMISSION}": admission.webhooks,
    f"ValidatingWebhookConfiguration.{_ADMISSION}": admission.webhooks,
    f"ValidatingAdmissionPolicy.{_ADMISSION}": admission.policy,
    f"ValidatingAdmissionPolicyBinding.{_ADMISSION}": admission.policy_binding,
    "DeviceClass.resource.k8s.io": devices.device_class,
    "ResourceClaim.resource.k8s.io": devices.resource_claim,
    "ResourceClaimTemplate.resource.k8s.io": devices.resource_claim_template,
    "APIService.apiregistration.k8s.io": definitions.api_service,
    "CustomResourceDefinition.apiextensions.k8s.io": definitions.crd,
}
