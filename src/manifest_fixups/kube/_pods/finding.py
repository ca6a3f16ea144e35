"""Where objects keep pod specs and containers."""

from collections.abc import Iterator
from typing import NamedTuple

from manifest_fixups._data import JsonObject, JsonPath, JsonValue, dig, mapping_at, mappings_at
from manifest_fixups.kube._api import Kind, group_kind, is_built_in
from manifest_fixups.kube._pods.image_table import IMAGE_PATHS

CONTAINER_LISTS = ("initContainers", "containers", "ephemeralContainers")
_CONTROLLERS = ("DaemonSet", "Deployment", "ReplicaSet", "StatefulSet")
# The path to the mapping that has the pod's `metadata` and `spec`.
_TEMPLATE_PATHS: dict[Kind, tuple[str, ...]] = {
    ("", "Pod"): (),
    ("", "PodTemplate"): ("template",),
    ("", "ReplicationController"): ("spec", "template"),
    ("batch", "Job"): ("spec", "template"),
    ("batch", "CronJob"): ("spec", "jobTemplate", "spec", "template"),
    **{
        (group, kind): ("spec", "template")
        for group in ("apps", "extensions")
        for kind in _CONTROLLERS
    },
}
_PROMETHEUS_POD_FIELDS = frozenset(
    (
        *("affinity", "containers", "dnsConfig", "dnsPolicy", "enableServiceLinks", "hostAliases"),
        *("imagePullSecrets", "initContainers", "nodeSelector", "priorityClassName", "volumes"),
        *("securityContext", "serviceAccountName", "tolerations", "topologySpreadConstraints"),
    )
)
# The pods in these groups' objects are patterns to compare pods with, and nothing runs them.
_POLICY_GROUPS = ("kyverno.io", "gatekeeper.sh")
# These hold a chart's values, whose `containers` mean whatever that chart says.
_WITH_VALUES = (
    ("argoproj.io", "Application"),
    ("argoproj.io", "ApplicationSet"),
    ("helm.toolkit.fluxcd.io", "HelmRelease"),
)
# These have lists of containers in mappings that are no pod specs.
_WITH_CONTAINERS_ALONE = ("Workflow", "WorkflowTemplate", "SidecarSet", "PostgresCluster")


class PodPlace(NamedTuple):
    """A mapping that takes a pod's fields: all of them, or only those in `fields`."""

    spec: JsonObject
    fields: frozenset[str] | None = None


def may_hold_pods(kind: Kind) -> bool:
    """Whether `kind` is a workload or a custom kind. It spares reading the other objects."""
    return kind in _TEMPLATE_PATHS or not is_built_in(*kind)


def is_workload(kind: Kind) -> bool:
    """Whether `kind` is one of Kubernetes' own that has a pod spec."""
    return kind in _TEMPLATE_PATHS


def operator_makes_pods(kind: Kind) -> bool:
    """Whether `kind` is a well-known one from which an operator makes pods of its own design."""
    return kind in IMAGE_PATHS and not kind[1].endswith("Catalog")


def operator_pod_fields(kind: Kind) -> frozenset[str]:
    """The fields of a pod that the `spec` of `kind` has too, and that its operator passes on."""
    is_prometheus = kind[0] == "monitoring.coreos.com" and operator_makes_pods(kind)
    return _PROMETHEUS_POD_FIELDS if is_prometheus else frozenset()


def pod_spec_paths(body: JsonObject) -> list[JsonPath]:
    """The path to each of the `pod_specs` of the object `body`."""
    kind = group_kind(body)
    if kind in _TEMPLATE_PATHS:
        path = (*_TEMPLATE_PATHS[kind], "spec")
        return [path] if isinstance(dig(body, path), dict) else []
    if is_built_in(*kind) or kind[0].endswith(_POLICY_GROUPS) or kind in _WITH_VALUES:
        return []
    return list(_paths_with_containers(body, ()))


def pod_places(body: JsonObject) -> list[PodPlace]:
    """Where house rules go in `body`. A place without any fields stands for pods out of reach."""
    kind = group_kind(body)
    if fields := operator_pod_fields(kind):
        body["spec"] = mapping_at(body, "spec")
        return [PodPlace(body["spec"], fields)]
    places = []
    for path in pod_spec_paths(body):
        spec = dig(body, path)
        is_whole = "containers" in spec and "containerSet" not in path
        is_whole &= not kind[1].endswith(_WITH_CONTAINERS_ALONE)
        places.append(PodPlace(spec, None if is_whole or is_workload(kind) else frozenset()))
    if not places and operator_makes_pods(kind):
        return [PodPlace({}, frozenset())]
    return places


def pod_specs(body: JsonObject) -> list[JsonObject]:
    """The pod specs of the object `body`. They are parts of it, so a change to one changes it.

    In a custom resource, any mapping with a list of containers counts as one, except in a policy's
    patterns and in a chart's values.
    """
    return [dig(body, path) for path in pod_spec_paths(body)]


def pod_templates(body: JsonObject) -> list[JsonObject]:
    """The mappings in `body` that have a pod's `metadata` and `spec`. A Pod is no template."""
    if (kind := group_kind(body)) in _TEMPLATE_PATHS:
        found = list(mappings_at(body, _TEMPLATE_PATHS[kind]))
    else:
        found = [dig(body, path[:-1]) for path in pod_spec_paths(body) if path[-1:] == ("spec",)]
    return [template for template in found if template is not body]


def containers(body: JsonObject) -> list[JsonObject]:
    """The init, ordinary and ephemeral containers of every pod spec of the object `body`."""
    return [container for pod in pod_specs(body) for container in containers_of(pod)]


def containers_of(pod: JsonObject) -> list[JsonObject]:
    return [each for field in CONTAINER_LISTS for each in mappings_at(pod, (field, "*"))]


def _paths_with_containers(value: JsonValue, path: JsonPath) -> Iterator[JsonPath]:
    is_mapping = isinstance(value, dict)
    if is_mapping and not value.keys().isdisjoint(CONTAINER_LISTS) and containers_of(value):
        yield path
    for key, item in value.items() if is_mapping else enumerate(value):
        if isinstance(item, (dict, list)):
            yield from _paths_with_containers(item, (*path, key))
