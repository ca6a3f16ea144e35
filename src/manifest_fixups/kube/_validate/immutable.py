"""The fields that the API server does not let an update change."""

import re

from manifest_fixups._data import (
    JsonObject,
    JsonPath,
    JsonValue,
    dig,
    mapping_at,
    mappings_at,
    values_at,
)
from manifest_fixups.kube._api import group_kind, kind_name, parse_quantity
from manifest_fixups.kube._schema import nearest_schema
from manifest_fixups.kube._validate.server_defaults import is_default

_RBAC = "rbac.authorization.k8s.io"


def _spec(fields: str) -> tuple[str, ...]:
    return tuple(f"spec/{field}" for field in fields.split())


IMMUTABLE: dict[str, tuple[str, ...]] = {
    "Deployment.apps": _spec("selector"),
    "DaemonSet.apps": _spec("selector"),
    "ReplicaSet.apps": _spec("selector"),
    "StatefulSet.apps": _spec("selector serviceName podManagementPolicy volumeClaimTemplates"),
    "Job.batch": _spec(
        "selector template completions completionMode podFailurePolicy successPolicy"
        " backoffLimitPerIndex managedBy"
    ),
    "Pod": ("spec",),
    "Service": _spec("clusterIP clusterIPs loadBalancerClass"),
    "PersistentVolumeClaim": _spec(
        "accessModes storageClassName volumeMode volumeName selector dataSource dataSourceRef"
    ),
    "PersistentVolume": _spec("csi nfs hostPath local iscsi fc volumeMode nodeAffinity"),
    "Secret": ("type",),
    f"RoleBinding.{_RBAC}": ("roleRef",),
    f"ClusterRoleBinding.{_RBAC}": ("roleRef",),
    "StorageClass.storage.k8s.io": (
        "provisioner",
        "parameters",
        "reclaimPolicy",
        "volumeBindingMode",
    ),
    "CSIDriver.storage.k8s.io": _spec("attachRequired volumeLifecycleModes"),
    "IngressClass.networking.k8s.io": _spec("controller"),
    "PriorityClass.scheduling.k8s.io": ("value", "preemptionPolicy"),
    "RuntimeClass.node.k8s.io": ("handler",),
    "ResourceQuota": _spec("scopes"),
    "EndpointSlice.discovery.k8s.io": ("addressType",),
    "CustomResourceDefinition.apiextensions.k8s.io": _spec("scope names/kind"),
}
_CHANGEABLE_IN_A_POD = re.compile(
    r"spec/((init)?[cC]ontainers/\d+/image|activeDeadlineSeconds|tolerations|schedulingGates)(/|$)"
)


def is_immutable(
    old: JsonObject, new: JsonObject, path: JsonPath, crd: JsonObject | None = None
) -> bool:
    """Whether the server refuses to update `old` to `new`, because they differ at `path`.

    For a custom resource it goes by the `self == oldSelf` rules of its `crd`.
    """
    kind, place = kind_name(group_kind(old)), "/".join(map(str, path))
    was, now = dig(old, path), dig(new, path)
    if crd:
        return _frozen_by_a_rule(old, new, path, crd)
    if (was is None and is_default(new, path, now)) or (now is None and is_default(old, path, was)):
        return False
    if kind in ("Secret", "ConfigMap") and old.get("immutable") is True and path[0] != "metadata":
        return True
    if kind == "PersistentVolumeClaim" and place == "spec/resources/requests/storage":
        return (parse_quantity(now) or 0) < (parse_quantity(was) or 0)
    if place.startswith("spec/scopes") and kind == "ResourceQuota":
        return _scopes(old) != _scopes(new)
    if kind == "Service" and _service_may_change(old, new, place):
        return False
    if kind == "Pod" and _CHANGEABLE_IN_A_POD.match(place):
        return False
    if place == "spec/completions" and mapping_at(old, "spec").get("completionMode") == "Indexed":
        return bool(now != mapping_at(new, "spec").get("parallelism"))
    return any(f"{place}/".startswith(f"{field}/") for field in IMMUTABLE.get(kind, ()))


def _service_may_change(old: JsonObject, new: JsonObject, place: str) -> bool:
    types = {mapping_at(each, "spec").get("type") for each in (old, new)}
    if place == "spec/loadBalancerClass":
        return types != {"LoadBalancer"}
    # Where the new one gives no address, the Service keeps the one that it has.
    return "ExternalName" in types or _address(new) in (None, _address(old))


def _address(service: JsonObject) -> JsonValue:
    return dig(service, ("spec", "clusterIP")) or dig(service, ("spec", "clusterIPs", 0))


def _scopes(quota: JsonObject) -> set[str]:
    return {str(scope) for _, scope in values_at(quota, ("spec", "scopes", "*"))}


def _frozen_by_a_rule(old: JsonObject, new: JsonObject, path: JsonPath, crd: JsonObject) -> bool:
    schema = nearest_schema(new, crd)
    for depth, step in enumerate(path, 1):
        schema = schema.child(step)
        if dig(old, path[:depth]) is None or dig(new, path[:depth]) is None:
            return False  # Such a rule runs only where there is a value on both sides.
        rules = mappings_at(schema.keywords, ("x-kubernetes-validations", "*"))
        texts = {"".join(str(each.get("rule")).split()) for each in rules}
        if texts & {"self==oldSelf", "oldSelf==self"}:
            return True
    return False
