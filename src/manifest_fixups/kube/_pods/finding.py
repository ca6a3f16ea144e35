"""Where objects keep pod specs and containers, and which operators make pods."""

from collections.abc import Iterator
from typing import NamedTuple

from manifest_fixups._data import JsonObject, JsonPath, JsonValue, dig, mapping_at, mappings_at
from manifest_fixups.kube._api.kinds import Kind, group_kind, is_built_in
from manifest_fixups.kube._schema.schemas import POD_SPEC, built_in_type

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
# Whatever part of a pod an operator passes on, it has these fields.
_SCHEDULING_FIELDS = frozenset(
    ("affinity", "imagePullSecrets", "nodeSelector", "priorityClassName", "tolerations")
)
_SIGNS_OF_A_POD = _SCHEDULING_FIELDS | {
    "containers",
    "serviceAccountName",
    "securityContext",
    "volumes",
}
_SIGNS_OF_A_WORKLOAD = _SCHEDULING_FIELDS | {"replicas", "replicaCount", "image"}
_POD_TEMPLATE_KEYS = ("podTemplate", "podTemplateSpec")
# These have lists of containers in mappings that are no pod specs.
_WITH_CONTAINERS_ALONE = ("Workflow", "WorkflowTemplate", "SidecarSet", "PostgresCluster")


def _kinds(group: str, names: str) -> list[Kind]:
    return [(group, name) for name in names.split()]


# An operator makes pods from each of these, even where the object shows no sign of that.
MAKE_PODS = frozenset(
    (
        *_kinds("monitoring.coreos.com", "Alertmanager Prometheus PrometheusAgent ThanosRuler"),
        *_kinds("argoproj.io", "ClusterWorkflowTemplate CronWorkflow Workflow WorkflowTemplate"),
        *_kinds("argoproj.io", "EventSource Sensor"),
        *_kinds("tekton.dev", "ClusterTask Pipeline PipelineRun StepAction Task TaskRun"),
        *_kinds("kafka.strimzi.io", "Kafka KafkaBridge KafkaConnect KafkaMirrorMaker2"),
        *_kinds("k8s.mariadb.com", "MariaDB MaxScale"),
        *_kinds("opentelemetry.io", "Instrumentation OpenTelemetryCollector"),
        *_kinds("pkg.crossplane.io", "Configuration Function Provider"),
        ("postgresql.cnpg.io", "Cluster"),
        ("acid.zalan.do", "postgresql"),
        ("elasticsearch.k8s.elastic.co", "Elasticsearch"),
        ("kibana.k8s.elastic.co", "Kibana"),
        ("beat.k8s.elastic.co", "Beat"),
        ("agent.k8s.elastic.co", "Agent"),
        ("rabbitmq.com", "RabbitmqCluster"),
        ("k8s.keycloak.org", "Keycloak"),
        ("ceph.rook.io", "CephCluster"),
    )
)
# The pods in these groups' objects are patterns to compare pods with, and nothing runs them.
POLICY_GROUPS = ("kyverno.io", "gatekeeper.sh")
# These hold a chart's values, whose fields mean whatever that chart says.
WITH_VALUES = (
    *_kinds("argoproj.io", "Application ApplicationSet"),
    ("helm.toolkit.fluxcd.io", "HelmRelease"),
)
# In these groups an image is a machine's disk, or a repository to watch.
OTHER_IMAGES = (
    *("cluster.x-k8s.io", "upbound.io", "crossplane.io", "cnrm.cloud.google.com", "k8s.aws"),
    *("metal3.io", "machine.openshift.io", "image.toolkit.fluxcd.io"),
)
# The key of these images does not say what they are.
ODD_IMAGES = dict.fromkeys(
    _kinds("pkg.crossplane.io", "Configuration Function Provider"), ("spec", "package")
)


class PodPlace(NamedTuple):
    """A mapping that takes a pod's fields: all of them, or only those in `fields`."""

    spec: JsonObject
    fields: frozenset[str] | None = None


def may_hold_pods(kind: Kind) -> bool:
    """Say whether `kind` is a workload or a custom kind. It spares reading the other objects."""
    return kind in _TEMPLATE_PATHS or not is_built_in(*kind)


def is_workload(kind: Kind) -> bool:
    """Say whether `kind` is one of Kubernetes' own that has a pod spec."""
    return kind in _TEMPLATE_PATHS


def operator_makes_pods(kind: Kind) -> bool:
    """Say whether `kind` is a well-known one for which an operator makes pods by itself."""
    return kind in MAKE_PODS


def operator_pod_fields(kind: Kind) -> frozenset[str]:
    """Return the pod fields that the `spec` of `kind` has too, and that its operator passes on."""
    is_prometheus = kind[0] == "monitoring.coreos.com" and operator_makes_pods(kind)
    return _PROMETHEUS_POD_FIELDS if is_prometheus else frozenset()


def pod_spec_paths(body: JsonObject) -> list[JsonPath]:
    """Return the path to each of the `pod_specs` of the object `body`."""
    kind = group_kind(body)
    if kind in _TEMPLATE_PATHS:
        path = (*_TEMPLATE_PATHS[kind], "spec")
        return [path] if isinstance(dig(body, path), dict) else []
    if is_built_in(*kind) or kind[0].endswith(POLICY_GROUPS) or kind in WITH_VALUES:
        return []
    return list(_paths_of_pods(body, ()))


def pod_places(body: JsonObject) -> list[PodPlace]:
    """Return where house rules apply in `body`. A place without fields is a pod out of reach."""
    kind = group_kind(body)
    if fields := operator_pod_fields(kind):
        body["spec"] = mapping_at(body, "spec")
        return [PodPlace(body["spec"], fields)]
    places = [PodPlace(dig(body, path), _fields_at(body, path)) for path in pod_spec_paths(body)]
    return places or ([PodPlace({}, frozenset())] if has_pods_out_of_sight(body) else [])


def has_pods_out_of_sight(body: JsonObject) -> bool:
    """Say whether an operator makes containers for `body` that the object itself does not list."""
    kind = group_kind(body)
    if is_built_in(*kind) or kind[0].endswith(POLICY_GROUPS + OTHER_IMAGES) or kind in WITH_VALUES:
        return operator_makes_pods(kind)
    if paths := pod_spec_paths(body):
        return operator_makes_pods(kind) or not all(containers_of(dig(body, p)) for p in paths)
    spec = mapping_at(body, "spec")
    parts = [spec, *(part for part in spec.values() if isinstance(part, dict))]
    # A topic or a volume has replicas too, but then it has no version or resources beside them.
    return operator_makes_pods(kind) or any(
        signs and (signs != {"replicas"} or not part.keys().isdisjoint(("version", "resources")))
        for part in parts
        for signs in [part.keys() & _SIGNS_OF_A_WORKLOAD]
    )


def _fields_at(body: JsonObject, path: JsonPath) -> frozenset[str] | None:
    group, kind = group_kind(body)
    spec = dig(body, path)
    if is_workload((group, kind)):
        return None
    if "containerSet" in path or kind.endswith(_WITH_CONTAINERS_ALONE):
        return frozenset()
    if "containers" in spec or (path[-1] == "spec" and path[1:] and group != "cert-manager.io"):
        return None
    return _SCHEDULING_FIELDS if set(path[-2:]) & set(_POD_TEMPLATE_KEYS) else frozenset()


def pod_specs(body: JsonObject) -> list[JsonObject]:
    """Return the pod specs of the object `body`. They are parts of it, and not copies.

    In a custom resource, any mapping with a list of containers counts as one, and so does the spec
    of a pod template that has none. A policy's patterns and a chart's values are no pods.
    """
    return [dig(body, path) for path in pod_spec_paths(body)]


def pod_templates(body: JsonObject) -> list[JsonObject]:
    """Return the mappings in `body` that have a pod's `metadata` and `spec`. A Pod has none."""
    if (kind := group_kind(body)) in _TEMPLATE_PATHS:
        found = list(mappings_at(body, _TEMPLATE_PATHS[kind]))
    else:
        found = [dig(body, path[:-1]) for path in pod_spec_paths(body) if path[-1:] == ("spec",)]
    return [template for template in found if template is not body]


def containers(body: JsonObject) -> list[JsonObject]:
    """Return the init, ordinary and ephemeral containers of every pod spec of the object `body`."""
    return [container for pod in pod_specs(body) for container in containers_of(pod)]


def containers_of(pod: JsonObject) -> list[JsonObject]:
    return [container for field in CONTAINER_LISTS for container in mappings_at(pod, (field, "*"))]


def _paths_of_pods(value: JsonValue, path: JsonPath) -> Iterator[JsonPath]:
    is_mapping = isinstance(value, dict)
    if is_mapping and _is_a_pod(value, path):
        yield path
    for key, item in value.items() if is_mapping else enumerate(value):
        if isinstance(item, (dict, list)):
            yield from _paths_of_pods(item, (*path, key))


def _is_a_pod(mapping: JsonObject, path: JsonPath) -> bool:
    if not mapping.keys().isdisjoint(CONTAINER_LISTS) and containers_of(mapping):
        return True
    if path[-1:] != ("spec",) and path[-1:] not in (("podTemplate",), ("podSpec",)):
        return False
    holder = path[-2] if path[-1] == "spec" and len(path) > 1 else path[-1]
    if holder in _POD_TEMPLATE_KEYS and path[-1] == "spec":
        return True
    is_like_one = (
        holder in ("template", "podTemplate", "podSpec") and mapping.keys() & _SIGNS_OF_A_POD
    )
    return bool(is_like_one) and mapping.keys() <= built_in_type(POD_SPEC).properties.keys()
