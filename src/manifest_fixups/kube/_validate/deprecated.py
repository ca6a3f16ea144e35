"""What the API server accepts, with a warning that it is deprecated."""

from collections.abc import Iterator

from manifest_fixups._data import JsonObject, JsonPath, dig, mapping_at, values_at
from manifest_fixups.kube._api.kinds import group_kind, is_built_in
from manifest_fixups.kube._api.removed_apis import api_removal
from manifest_fixups.kube._pods.finding import containers_of, pod_spec_paths

_Found = Iterator[tuple[JsonPath, str]]
_NODE_LABELS = {
    "beta.kubernetes.io/arch": "kubernetes.io/arch",
    "beta.kubernetes.io/os": "kubernetes.io/os",
    "beta.kubernetes.io/instance-type": "node.kubernetes.io/instance-type",
    "failure-domain.beta.kubernetes.io/region": "topology.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone": "topology.kubernetes.io/zone",
    "node-role.kubernetes.io/master": "node-role.kubernetes.io/control-plane",
}
_VOLUME_TYPES = (
    *("cephfs", "flocker", "gitRepo", "glusterfs", "photonPersistentDisk", "quobyte", "rbd"),
    *("scaleIO", "storageos"),
)
_TERMS = "nodeSelectorTerms/*/matchExpressions/*/key"
_NODE_LABELS_IN_A_POD = (
    f"affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/{_TERMS}",
    "affinity/nodeAffinity/preferredDuringSchedulingIgnoredDuringExecution/*/preference"
    "/matchExpressions/*/key",
    "topologySpreadConstraints/*/topologyKey",
)
_NODE_LABELS_IN_KINDS = {
    "PersistentVolume": f"spec/nodeAffinity/required/{_TERMS}",
    "StorageClass": "allowedTopologies/*/matchLabelExpressions/*/key",
}
# Each annotation has the release from which the server warns of it, and what replaces it.
_ANNOTATIONS_OF_KINDS = {
    "Service": {
        "service.kubernetes.io/topology-aware-hints": (27, "service.kubernetes.io/topology-mode")
    },
    "ServiceAccount": {"kubernetes.io/enforce-mountable-secrets": (32, "separate namespaces")},
    "PersistentVolumeClaim": {
        "volume.beta.kubernetes.io/storage-class": (27, "spec.storageClassName")
    },
    "PersistentVolume": {"volume.beta.kubernetes.io/storage-class": (27, "spec.storageClassName")},
    "Ingress": {"kubernetes.io/ingress.class": (27, "spec.ingressClassName")},
}
_ANNOTATIONS_OF_PODS = {
    "scheduler.alpha.kubernetes.io/critical-pod": "priorityClassName",
    "security.alpha.kubernetes.io/sysctls": "sysctls",
    "security.alpha.kubernetes.io/unsafe-sysctls": "sysctls",
}


def deprecations(body: JsonObject, minor: int) -> _Found:
    """Yield the path of each deprecated field, and words that complete a sentence about it."""
    group, kind = group_kind(body)
    if not is_built_in(group, kind):
        return
    removal = api_removal(body["apiVersion"], kind)
    if removal and minor < removal[0] <= minor + 3:
        yield ("apiVersion",), f"is deprecated, and goes in 1.{removal[0]}"
    if kind == "Endpoints" and minor >= 33:
        yield ("kind",), "is deprecated in favour of EndpointSlice"
    annotations = mapping_at(body, "metadata", "annotations")
    for key, (since, successor) in _ANNOTATIONS_OF_KINDS.get(kind, {}).items():
        if key in annotations and minor >= since and not dig(body, ("spec", "ingressClassName")):
            yield ("metadata", "annotations", key), f"is deprecated in favour of {successor}"
    if kind in _NODE_LABELS_IN_KINDS:
        yield from _node_labels(values_at(body, _NODE_LABELS_IN_KINDS[kind].split("/")))
    if kind == "Service":
        yield from _in_a_service(mapping_at(body, "spec"), minor)
    if kind == "RuntimeClass":
        yield from _node_selector(body, ("scheduling",))
    if kind == "PersistentVolume":
        yield from _volume_types(mapping_at(body, "spec"), ("spec",))
        if dig(body, ("spec", "persistentVolumeReclaimPolicy")) == "Recycle":
            yield ("spec", "persistentVolumeReclaimPolicy"), "has a value that is deprecated"
    for path in pod_spec_paths(body):
        yield from _in_a_pod(body, path, minor)


def _in_a_service(spec: JsonObject, minor: int) -> _Found:
    if spec.get("trafficDistribution") == "PreferClose" and minor >= 35:
        yield (
            ("spec", "trafficDistribution"),
            "has a value that is deprecated in favour of PreferSameZone",
        )
    if spec.get("externalIPs") and minor >= 36:
        yield ("spec", "externalIPs"), "is deprecated"


def _in_a_pod(body: JsonObject, start: JsonPath, minor: int) -> _Found:
    pod = dig(body, start)
    yield from _node_selector(body, start)
    for pattern in _NODE_LABELS_IN_A_POD:
        yield from _node_labels(values_at(pod, pattern.split("/"), start))
    for path, volume in values_at(pod, ("volumes", "*"), start):
        yield from _volume_types(mapping_at(volume), path)
    place = (*start[:-1], "metadata", "annotations")
    for key in mapping_at(dig(body, place)):
        if field := _ANNOTATIONS_OF_PODS.get(key) or _profile_field(key, pod, minor):
            yield (*place, key), f"is deprecated in favour of the field {field}"


def _profile_field(annotation: str, pod: JsonObject, minor: int) -> str | None:
    """Return the field that replaces a profile's annotation, unless the pod sets that too."""
    prefix, _, name = annotation.partition("/")
    own = [container for container in containers_of(pod) if container.get("name") == name]
    if prefix == "container.apparmor.security.beta.kubernetes.io" and own and minor >= 30:
        field, holders = "appArmorProfile", [*own, pod]
    elif prefix == "container.seccomp.security.alpha.kubernetes.io" and own:
        field, holders = "seccompProfile", own
    elif annotation == "seccomp.security.alpha.kubernetes.io/pod":
        field, holders = "seccompProfile", [pod]
    else:
        return None
    return (
        None if any(field in mapping_at(holder, "securityContext") for holder in holders) else field
    )


def _node_selector(body: JsonObject, start: JsonPath) -> _Found:
    place = (*start, "nodeSelector")
    return _node_labels(((*place, key), key) for key in mapping_at(dig(body, place)))


def _node_labels(keys: Iterator[tuple[JsonPath, object]]) -> _Found:
    for path, key in keys:
        if successor := _NODE_LABELS.get(str(key)):
            yield path, f"uses a node label that is deprecated in favour of {successor}"


def _volume_types(volume: JsonObject, path: JsonPath) -> _Found:
    for key in _VOLUME_TYPES:
        if volume.get(key) is not None:
            yield (*path, key), "is a type of volume that is deprecated"
