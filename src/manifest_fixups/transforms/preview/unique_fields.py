"""Takes from an object what only one object in a cluster can have, or may have."""

import re
from collections.abc import Collection

from manifest_fixups import kube
from manifest_fixups._data import JsonObject, JsonValue
from manifest_fixups.kube._apply.annotations import without_protection

_ADDRESS_KEYS = ("nodePort", "healthCheckNodePort", "loadBalancerIP", "externalIPs")
# These give a load balancer a fixed address or name, or make a class the cluster's default.
_UNIQUE_ANNOTATION = re.compile(
    r"(?i)(?:load-?balancer-?(?:ips?|ipv[46]|name|id)|lb-?ipam.*ips|pip-name|eip-allocations"
    r"|ipv[46]-addresses|static-ip-name|ip-addresses|dns-label-name|is-default-class"
    r"|load-balancer\.hetzner\.cloud/name|tailscale\.com/hostname)$"
)


def drop_unique_fields(body: JsonObject) -> None:
    if body.get("kind") not in ("ConfigMap", "Secret"):
        _drop_addresses(body)
    claims = [body] if body.get("kind") == "PersistentVolumeClaim" else []
    for claim in (*claims, *kube.mappings_at(body, ("spec", "volumeClaimTemplates", "*"))):
        spec = kube.mapping_at(claim, "spec")
        # Without a class or a volume to bind to, the claim would stay Pending.
        chooses_a_volume = [spec.pop(key) for key in ("volumeName", "selector") if key in spec]
        if chooses_a_volume and spec.get("storageClassName") == "":
            del spec["storageClassName"]
    if body.get("kind") == "Route":
        # OpenShift then makes a host of the route's name and namespace.
        kube.mapping_at(body, "spec").pop("subdomain", None)
    if body.get("kind") == "Gateway":
        kube.mapping_at(body, "spec").pop("addresses", None)
    if body.get("kind") == "PriorityClass":
        body.pop("globalDefault", None)


def make_deletable(body: JsonObject) -> None:
    metadata = kube.mapping_at(body, "metadata")
    if annotations := kube.mapping_at(metadata, "annotations"):
        metadata["annotations"] = without_protection(annotations)


def aggregation_keys(role: JsonObject) -> set[str]:
    selectors = kube.mappings_at(role, ("aggregationRule", "clusterRoleSelectors", "*"))
    return {each.key for selector in selectors for each in kube.selector_requirements(selector)}


def aggregate_apart(role: JsonObject, preview: str, own_keys: Collection[str]) -> None:
    """The preview's roles aggregate among themselves, by `own_keys` that get its name."""

    def renamed(key: str) -> str:
        return f"{preview}.{key}" if "/" in key else f"{preview}/{key}"

    def relabel(holder: JsonObject, field: str) -> None:
        if labels := kube.mapping_at(holder, field):
            holder[field] = {
                renamed(key) if key in own_keys else key: value
                for key, value in labels.items()
                if key in own_keys or "aggregate-" not in key
            }

    relabel(kube.mapping_at(role, "metadata"), "labels")
    for selector in kube.mappings_at(role, ("aggregationRule", "clusterRoleSelectors", "*")):
        relabel(selector, "matchLabels")
        for term in kube.mappings_at(selector, ("matchExpressions", "*")):
            term["key"] = renamed(str(term.get("key")))


def _drop_addresses(value: JsonValue) -> None:
    if isinstance(value, list):
        for item in value:
            _drop_addresses(item)
    elif isinstance(value, dict):
        for key, item in list(value.items()):
            is_fixed = key in ("clusterIP", "clusterIPs") and item not in ("None", ["None"])
            if item and (key in _ADDRESS_KEYS or is_fixed) and not isinstance(item, dict):
                del value[key]
            elif key == "annotations" and isinstance(item, dict):
                value[key] = {k: v for k, v in item.items() if not _UNIQUE_ANNOTATION.search(k)}
            else:
                _drop_addresses(item)
