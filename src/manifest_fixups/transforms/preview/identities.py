"""Changes the labels and fields by which a preview's object would pass for the original."""

import re
from collections.abc import Collection, Mapping, Sequence

from manifest_fixups import kube
from manifest_fixups._data import JsonObject, JsonValue, dig
from manifest_fixups._model import Resource
from manifest_fixups.kube._apply.annotations import without_protection
from manifest_fixups.kube._pods.texts import Text, texts_of
from manifest_fixups.transforms.preview.homes import SYSTEM_NAMESPACES, prefixed

_CONTROLLER_FIELDS = {"IngressClass": "controller", "GatewayClass": "controllerName"}
_ADDRESS_KEYS = ("nodePort", "healthCheckNodePort", "loadBalancerIP", "externalIPs")
# These give a load balancer a fixed address or name, or make a class the cluster's default.
_UNIQUE_ANNOTATION = re.compile(
    r"(?i)(?:load-?balancer-?(?:ips?|ipv[46]|name|id)|lb-?ipam.*ips|pip-name|eip-allocations"
    r"|ipv[46]-addresses|static-ip-name|ip-addresses|dns-label-name|is-default-class"
    r"|load-balancer\.hetzner\.cloud/name|tailscale\.com/hostname)$"
)


def part_pod_labels(objects: Sequence[Resource], preview: str) -> None:
    """Prefix the labels of pods in kube-system, which the original's selectors would match."""
    neighbours = [resource for resource in objects if resource.namespace in SYSTEM_NAMESPACES]
    labels = {
        (key, value)
        for neighbour in neighbours
        if kube.is_workload(neighbour.group_kind)
        for key, value in kube.mapping_at(
            neighbour.read(), "spec", "selector", "matchLabels"
        ).items()
        if isinstance(value, str)
    }
    if not labels:
        return
    for resource in objects:
        with resource.edit() as body:
            for text in list(texts_of(body)):
                if (_label_key(body, text), text.value) in labels and (
                    resource.namespace in SYSTEM_NAMESPACES or _looks_into_system(body, text)
                ):
                    text.set(body, prefixed(preview, text.value))


def _looks_into_system(body: JsonObject, text: Text) -> bool:
    """Say whether a selector has a `namespaceSelector` beside it that names kube-system."""
    depth = next((i for i, step in enumerate(text.path) if step in ("selector", "podSelector")), 0)
    namespaces = str(dig(body, (*text.path[:depth], "namespaceSelector")))
    return any(namespace in namespaces for namespace in SYSTEM_NAMESPACES)


def part_namespace_labels(objects: Sequence[Resource], homes: Mapping[str, str]) -> None:
    """Update a Namespace's label such as `name: prod`, by which network policies know it."""
    formers = {new: old for old, new in homes.items()}
    labels = {
        (key, value)
        for resource in objects
        if resource.group_kind == kube.NAMESPACE
        for key, value in resource.labels.items()
        if value == formers.get(resource.name)
        and re.split("[./]", key)[-1] in ("name", "namespace")
    }
    if not labels:
        return
    for resource in objects:
        with resource.edit() as body:
            for text in list(texts_of(body)):
                is_of_a_namespace = resource.kind == "Namespace" or "namespaceSelector" in text.path
                if is_of_a_namespace and (_label_key(body, text), text.value) in labels:
                    text.set(body, homes[text.value])


def part_controllers(objects: Sequence[Resource], preview: str) -> None:
    """Give the preview's classes a controller name of their own, so that it serves only them."""
    classes = [resource for resource in objects if resource.kind in _CONTROLLER_FIELDS]
    names = [resource.get("spec", _CONTROLLER_FIELDS[resource.kind]) for resource in classes]
    renamed = set()
    for workload in (
        resource for resource in objects if classes and kube.is_workload(resource.group_kind)
    ):
        with workload.edit() as body:
            for text in list(texts_of(body)):
                if text.sort in ("flag", "variable") and text.value in names:
                    text.set(body, f"{text.value}-{preview}")
                    renamed.add(text.value)
    for obj, name in zip(classes, names, strict=True):
        if isinstance(name, str) and name in renamed:
            with obj.edit() as body:
                body["spec"][_CONTROLLER_FIELDS[obj.kind]] = f"{name}-{preview}"


def _label_key(body: JsonObject, text: Text) -> str | None:
    """Return the key of the label whose value a text is, in a mapping or a selector."""
    if text.path[-4:-3] == ("matchExpressions",) and text.name == "values":
        return str(dig(body, (*text.path[:-2], "key")))
    return text.name if text.path[-2:-1] in (("labels",), ("matchLabels",), ("selector",)) else None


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
    return {
        requirement.key
        for selector in selectors
        for requirement in kube.selector_requirements(selector)
    }


def aggregate_apart(role: JsonObject, preview: str, own_keys: Collection[str]) -> None:
    """Make the preview's roles aggregate only among themselves, by renaming `own_keys`."""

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
