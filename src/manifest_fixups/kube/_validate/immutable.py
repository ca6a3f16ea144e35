"""The fields that the API server does not let an update change."""

import re
from collections.abc import Iterator

from manifest_fixups._data import (
    JsonObject,
    JsonPath,
    JsonValue,
    dig,
    mapping_at,
    mappings_at,
    same,
    values_at,
)
from manifest_fixups.kube._api.kinds import group_kind, kind_name
from manifest_fixups.kube._api.quantities import parse_quantity
from manifest_fixups.kube._cluster import Cluster
from manifest_fixups.kube._schema.schemas import is_quantity

_RBAC = "rbac.authorization.k8s.io"


def differences(old: JsonValue, new: JsonValue, path: JsonPath) -> Iterator[JsonPath]:
    """Yield the paths of the differences between the two values, which stand at `path`."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from differences(old.get(key), new.get(key), (*path, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (was, now) in enumerate(zip(old, new, strict=True)):
            yield from differences(was, now, (*path, index))
    elif not same(old, new):
        yield path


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
    "Service": _spec("loadBalancerClass healthCheckNodePort"),
    "PersistentVolumeClaim": _spec(
        "accessModes storageClassName volumeMode volumeName selector dataSource dataSourceRef"
        " resources"
    ),
    "PersistentVolume": ("spec",),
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
    "ResourceClaim.resource.k8s.io": ("spec",),
    "ResourceClaimTemplate.resource.k8s.io": ("spec",),
    "VolumeAttributesClass.storage.k8s.io": ("driverName", "parameters"),
    "VolumeAttachment.storage.k8s.io": ("spec",),
    "CSIStorageCapacity.storage.k8s.io": ("storageClassName", "nodeTopology"),
    "CertificateSigningRequest.certificates.k8s.io": ("spec",),
    "ControllerRevision.apps": ("data",),
    "IPAddress.networking.k8s.io": ("spec",),
    "CustomResourceDefinition.apiextensions.k8s.io": _spec("scope names/kind"),
}
_IN_A_VOLUME = re.compile(
    r"spec/(capacity|accessModes|claimRef|persistentVolumeReclaimPolicy|storageClassName"
    r"|mountOptions|volumeAttributesClassName)(/|$)"
)
_SCHEDULING = r"(nodeSelector|affinity(/nodeAffinity|$)|tolerations|schedulingGates)"
_IN_A_SUSPENDED_JOB = re.compile(rf"spec/template/(metadata|spec/{_SCHEDULING})(/|$)")
_IMAGE = re.compile(r"spec/(initC|c)ontainers/\d+/image$")
_RESOURCES = re.compile(r"spec/template/spec/(initC|c)ontainers/\d+/resources/(limits|requests)")
# These may be set once, where the object has no value yet.
_SET_ONCE = ("spec/volumeName", "spec/nodeAffinity", "spec/csi/controllerExpandSecretRef")


def _frozen_fields(live: JsonObject) -> tuple[str, ...]:
    kind = kind_name(group_kind(live))
    fields = IMMUTABLE.get(kind, ())
    is_sealed = kind in ("Secret", "ConfigMap") and live.get("immutable") is True
    return (*fields, "data", "binaryData", "immutable") if is_sealed else fields


def may_be_frozen(old: JsonObject, new: JsonObject) -> bool:
    """Say whether an update can touch an immutable field. Most cannot, and need no defaults."""
    if new.get("kind") in ("Deployment", "DaemonSet"):
        return not same(dig(old, ("spec", "selector")), dig(new, ("spec", "selector")))
    return bool(_frozen_fields(old))


def frozen_changes(live: JsonObject, updated: JsonObject, cluster: Cluster) -> Iterator[JsonPath]:
    """Yield where a built-in object may not change from `live` to `updated`, both as stored."""
    kind = kind_name(group_kind(live))
    may_change = _EXCEPTIONS.get(kind)
    for field in _frozen_fields(live):
        start = tuple(field.split("/"))
        for path in differences(dig(live, start), dig(updated, start), start):
            place = "/".join(map(str, path))
            is_free = may_change and may_change(live, updated, place)
            if not (
                is_free
                or _is_the_same_amount(live, updated, path)
                or _is_freed_by_a_gate(live, place, cluster)
            ):
                yield path


def _is_the_same_amount(live: JsonObject, updated: JsonObject, path: JsonPath) -> bool:
    was, now = (parse_quantity(dig(body, path)) for body in (live, updated))
    return was is not None and was == now and is_quantity(live, path)


def _is_freed_by_a_gate(live: JsonObject, place: str, cluster: Cluster) -> bool:
    if live["kind"] == "PersistentVolume" and place.startswith("spec/nodeAffinity"):
        return cluster.has_gate("MutablePVNodeAffinity")
    is_suspended = dig(live, ("spec", "suspend")) is True
    is_a_resource = bool(_RESOURCES.match(place))
    return (
        is_suspended and is_a_resource and cluster.has_gate("MutablePodResourcesForSuspendedJobs")
    )


def _claim_may_change(old: JsonObject, new: JsonObject, place: str) -> bool:
    was, now = (dig(body, place.split("/")) for body in (old, new))
    if place == "spec/resources/requests/storage":
        return (parse_quantity(now) or 0) >= (parse_quantity(was) or 0)
    if place in ("spec/dataSource", "spec/dataSourceRef"):
        return now is None  # The server restores either one from the other.
    # The class that is now named may be the default one, which the claim was given.
    return (place in _SET_ONCE and not was) or (place == "spec/storageClassName" and was is None)


def _volume_may_change(old: JsonObject, _: JsonObject, place: str) -> bool:
    is_first_set = place in _SET_ONCE and dig(old, place.split("/")) is None
    return is_first_set or bool(_IN_A_VOLUME.match(place))


def _job_may_change(old: JsonObject, new: JsonObject, place: str) -> bool:
    was, now = mapping_at(old, "spec"), mapping_at(new, "spec")
    if place == "spec/completions" and was.get("completionMode") == "Indexed":
        return bool(now.get("completions") == now.get("parallelism"))
    if place.startswith("spec/template/metadata"):
        before, after = (mapping_at(spec, "template", "metadata") for spec in (was, now))
        others = (before.keys() | after.keys()) - {"labels", "annotations"}
        if any(before.get(key) != after.get(key) for key in others):
            return False
    if place == "spec/template/spec/affinity":
        affinities = (mapping_at(spec, "template", "spec", "affinity") for spec in (was, now))
        if any(affinity.keys() - {"nodeAffinity"} for affinity in affinities):
            return False
    return was.get("suspend") is True and bool(_IN_A_SUSPENDED_JOB.match(place))


def _pod_may_change(old: JsonObject, new: JsonObject, place: str) -> bool:
    was, now, field = mapping_at(old, "spec"), mapping_at(new, "spec"), place.split("/")[1]
    if field == "activeDeadlineSeconds":
        before, after = was.get(field), now.get(field)
        return type(after) is int and (type(before) is not int or after <= before)
    if field == "tolerations":
        return _items(was, field) <= _items(now, field)
    if field == "schedulingGates":
        return _items(now, field) <= _items(was, field)
    if place.endswith("/imagePullPolicy"):
        # Its default goes by the image, but the pod keeps the one that it was given.
        image = (
            *(int(step) if step.isdigit() else step for step in place.split("/")[:-1]),
            "image",
        )
        return bool(dig(old, image) != dig(new, image))
    is_gated = bool(was.get("schedulingGates"))
    return bool(_IMAGE.match(place)) or (is_gated and field in ("nodeSelector", "affinity"))


def _items(pod: JsonObject, field: str) -> set[str]:
    """Return the tolerations of a pod without their seconds, which may change."""
    return {
        repr(sorted((k, v) for k, v in item.items() if v and k != "tolerationSeconds"))
        for item in mappings_at(pod, (field, "*"))
    }


def _service_may_change(old: JsonObject, new: JsonObject, place: str) -> bool:
    specs = [mapping_at(body, "spec") for body in (old, new)]
    if any(spec.get("type") != "LoadBalancer" for spec in specs):
        return True
    # Where one of the two gives no port, the Service may well keep the one that it has.
    gives_a_port = all(spec.get("healthCheckNodePort") for spec in specs)
    return place == "spec/healthCheckNodePort" and not gives_a_port


def _quota_may_change(old: JsonObject, new: JsonObject, _: str) -> bool:
    was, now = (
        {str(s) for _, s in values_at(body, ("spec", "scopes", "*"))} for body in (old, new)
    )
    return was == now


_EXCEPTIONS = {
    "PersistentVolumeClaim": _claim_may_change,
    "PersistentVolume": _volume_may_change,
    "Job.batch": _job_may_change,
    "Pod": _pod_may_change,
    "Service": _service_may_change,
    "ResourceQuota": _quota_may_change,
}
