"""The defaults that the API server fills in to a built-in object."""

from collections.abc import Callable

from manifest_fixups._data import JsonObject, JsonPath, JsonValue, dig, mapping_at, mappings_at
from manifest_fixups.kube._api.kinds import group_kind
from manifest_fixups.kube._api.quantities import stored_quantity
from manifest_fixups.kube._pods.finding import containers_of, is_workload, pod_specs
from manifest_fixups.kube._pods.images import ImageName
from manifest_fixups.kube._schema.schema import Schema

_PROBE = {"timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3}
_CONTAINER = {
    "resources": {},
    "terminationMessagePath": "/dev/termination-log",
    "terminationMessagePolicy": "File",
}
_POD = {
    "dnsPolicy": "ClusterFirst",
    "restartPolicy": "Always",
    "schedulerName": "default-scheduler",
    "securityContext": {},
    "terminationGracePeriodSeconds": 30,
}
_MATCHING: JsonObject = {"matchPolicy": "Equivalent", "namespaceSelector": {}, "objectSelector": {}}
_CLAIM = {"volumeMode": "Filesystem"}
# These are by the key under which a mapping, or its list, stands.
_BY_KEY: dict[str, JsonObject] = {
    **dict.fromkeys(("containers", "initContainers"), _CONTAINER),
    **dict.fromkeys(("livenessProbe", "readinessProbe", "startupProbe"), _PROBE),
    **{key: {"defaultMode": 0o644} for key in ("secret", "configMap", "downwardAPI", "projected")},
    "httpGet": {"path": "/", "scheme": "HTTP"},
    "grpc": {"service": ""},
    "fieldRef": {"apiVersion": "v1"},
    "resourceFieldRef": {"divisor": "0"},
    "hostPath": {"type": ""},
    "serviceAccountToken": {"expirationSeconds": 3600},
    "ports": {"protocol": "TCP"},
    "roleRef": {"apiGroup": "rbac.authorization.k8s.io"},
    "template": {"metadata": {}},
    "jobTemplate": {"metadata": {}},
    "volumeClaimTemplates": {"status": {"phase": "Pending"}},
    "status": {"phase": "Pending"},
    "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain", "whenScaled": "Retain"},
    "webhooks": _MATCHING
    | {"failurePolicy": "Fail", "timeoutSeconds": 10, "reinvocationPolicy": "Never"},
    **dict.fromkeys(("matchConstraints", "matchResources"), _MATCHING),
    **{key: {"scope": "*"} for key in ("rules", "resourceRules", "excludeResourceRules")},
    "parameters": {"scope": "Cluster"},
    "endpoints": {"conditions": {}},
    "onPodConditions": {"status": "True"},
}
_JOB = {
    "completionMode": "NonIndexed",
    "suspend": False,
    "manualSelector": False,
}
_IN_SPECS: dict[str, JsonObject] = {
    "Pod": {"enableServiceLinks": True, "priority": 0, "preemptionPolicy": "PreemptLowerPriority"},
    "Deployment": {"replicas": 1, "revisionHistoryLimit": 10, "progressDeadlineSeconds": 600},
    "StatefulSet": {
        "replicas": 1,
        "revisionHistoryLimit": 10,
        "serviceName": "",
        "podManagementPolicy": "OrderedReady",
        "persistentVolumeClaimRetentionPolicy": {},
    },
    "DaemonSet": {"revisionHistoryLimit": 10},
    "ReplicaSet": {"replicas": 1},
    "Job": _JOB,
    "CronJob": {
        "concurrencyPolicy": "Allow",
        "suspend": False,
        "successfulJobsHistoryLimit": 3,
        "failedJobsHistoryLimit": 1,
    },
    "Service": {"type": "ClusterIP", "sessionAffinity": "None"},
    "PersistentVolume": {"persistentVolumeReclaimPolicy": "Retain", **_CLAIM},
    "HorizontalPodAutoscaler": {"minReplicas": 1},
    "CSIDriver": {
        **dict.fromkeys(
            ("podInfoOnMount", "requiresRepublish", "storageCapacity", "seLinuxMount"), False
        ),
        "attachRequired": True,
        "volumeLifecycleModes": ["Persistent"],
        "fsGroupPolicy": "ReadWriteOnceWithFSType",
    },
    "NetworkPolicy": {"podSelector": {}},
    "ResourceClaimTemplate": {"metadata": {}},
    "ValidatingAdmissionPolicy": {"failurePolicy": "Fail"},
    "CustomResourceDefinition": {"conversion": {"strategy": "None"}},
}
_AT_THE_TOP: dict[str, JsonObject] = {
    **{kind: {"spec": {}} for kind in ("ResourceQuota", "PodDisruptionBudget", "Lease")},
    "Secret": {"type": "Opaque"},
    "StorageClass": {"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate"},
    "PriorityClass": {"preemptionPolicy": "PreemptLowerPriority"},
}
# Go cannot tell false or 0 in these fields from none, as it can in the others.
_WITHOUT_ZERO = {"hostNetwork", "hostPID", "hostIPC", "readOnly", "stdin", "stdinOnce", "tty"}
_WITHOUT_ZERO |= {"paused", "publishNotReadyAddresses", "globalDefault", "initialDelaySeconds"}
_WITHOUT_ZERO |= {"minReadySeconds", "hostPort", "nodePort", "healthCheckNodePort"}
_WITHOUT_ZERO |= {"preserveUnknownFields", "deprecated", "nullable", "insecureSkipTLSVerify"}
_WITH_EMPTY_STRING = {"storageClassName", "volumeAttributesClassName", "ingressClassName"}
DATA_SOURCES = (("", "PersistentVolumeClaim"), ("snapshot.storage.k8s.io", "VolumeSnapshot"))
_SCALING: dict[str, JsonObject] = {
    "scaleUp": {
        "stabilizationWindowSeconds": 0,
        "selectPolicy": "Max",
        "policies": [
            {"type": "Pods", "value": 4, "periodSeconds": 15},
            {"type": "Percent", "value": 100, "periodSeconds": 15},
        ],
    },
    "scaleDown": {
        "selectPolicy": "Max",
        "policies": [{"type": "Percent", "value": 100, "periodSeconds": 15}],
    },
}


def with_server_defaults(body: JsonObject, schema: Schema) -> JsonObject:
    """Return a built-in object with its defaults, and without what its `schema` does not store."""

    def filled(value: JsonValue, here: Schema, path: JsonPath) -> JsonValue:
        if isinstance(value, list):
            return [filled(item, here.items, (*path, index)) for index, item in enumerate(value)]
        if not isinstance(value, dict) or here.type == "any":
            return stored_quantity(value) if here.type == "quantity" else value
        given = {key: item for key, item in value.items() if _is_kept(key, item, here)}
        entries = _defaults_at(body, path, here) | given
        return {key: filled(item, here.child(key), (*path, key)) for key, item in entries.items()}

    result: JsonObject = filled(body, schema, ())
    for pod in pod_specs(result) if is_workload(group_kind(body)) else ():
        _pod_spec(pod)
    if fill := _FILLERS.get(str(body.get("kind"))):
        fill(result, mapping_at(result, "spec"))
    return result


def _defaults_at(body: JsonObject, path: JsonPath, schema: Schema) -> JsonObject:
    """Return the fixed defaults of the mapping at `path` of `body`, which has this `schema`."""
    kind = str(body.get("kind"))
    key = next((step for step in reversed(path) if isinstance(step, str)), "")
    found = _BY_KEY.get(key, {}) if path else _AT_THE_TOP.get(kind, {})
    if "containers" in schema.properties:
        found = _POD
    elif "dataSource" in schema.properties:
        found = _CLAIM
    elif key == "service" and "namespace" in schema.properties:
        found = {"port": 443}
    elif "allocationMode" in schema.properties and dig(body, (*path, "deviceClassName")):
        found = {"allocationMode": "ExactCount"}
        found |= {} if dig(body, (*path, "allocationMode")) == "All" else {"count": 1}
    elif "imagePullPolicy" in schema.properties:
        image = ImageName.parse(str(dig(body, (*path, "image"))))
        is_latest = image.tag == "latest" or not (image.tag or image.digest)
        found = found | {"imagePullPolicy": "Always" if is_latest else "IfNotPresent"}
    if path == ("spec",):
        found = found | _IN_SPECS.get(kind, {})
    in_the_schema = {
        name: field["default"]
        for name, field in schema.properties.items()
        if isinstance(field, dict) and "default" in field
    }
    return in_the_schema | {k: value for k, value in found.items() if k in schema.properties}


def _is_kept(key: str, value: JsonValue, holder: Schema) -> bool:
    """Say whether the server stores a `value`. It takes most zero values for none."""
    if key not in holder.properties or holder.child(key).type == "any":
        return value is not None and holder.child(key).exists
    if value is None or key in holder.keywords.get("dropped", ()):
        return False
    if key == "dataSourceRef" and mapping_at(value).get("namespace"):
        return _is_kept("namespace", value["namespace"], holder.child(key))
    if value == {}:
        return "additionalProperties" not in holder.child(key).keywords
    if value == "":
        return key in _WITH_EMPTY_STRING
    return value != [] and (bool(value) or key not in _WITHOUT_ZERO)


def _pod_spec(pod: JsonObject) -> None:
    if account := pod.get("serviceAccountName") or pod.get("serviceAccount"):
        pod["serviceAccountName"] = pod["serviceAccount"] = account
    for volume in mappings_at(pod, ("volumes", "*")):
        if volume.keys() == {"name"}:
            volume["emptyDir"] = {}


def _pod(_: JsonObject, spec: JsonObject) -> None:
    for container in containers_of(spec):
        resources = mapping_at(container, "resources")
        if limits := mapping_at(resources, "limits"):
            resources["requests"] = limits | mapping_at(resources, "requests")
        if spec.get("hostNetwork"):
            for port in mappings_at(container, ("ports", "*")):
                port.setdefault("hostPort", port.get("containerPort"))


def _rolling_by_default(spec: JsonObject, key: str, defaults: JsonObject) -> None:
    strategy = spec[key] = mapping_at(spec, key)
    if strategy.setdefault("type", "RollingUpdate") == "RollingUpdate":
        strategy["rollingUpdate"] = defaults | mapping_at(strategy, "rollingUpdate")


def _deployment(_: JsonObject, spec: JsonObject) -> None:
    _rolling_by_default(spec, "strategy", {"maxSurge": "25%", "maxUnavailable": "25%"})


def _daemon_set(_: JsonObject, spec: JsonObject) -> None:
    _rolling_by_default(spec, "updateStrategy", {"maxSurge": 0, "maxUnavailable": 1})


def _stateful_set(_: JsonObject, spec: JsonObject) -> None:
    strategy = mapping_at(spec, "updateStrategy")
    if "type" not in strategy or "rollingUpdate" in strategy:
        _rolling_by_default(spec, "updateStrategy", {"partition": 0})
    for claim in mappings_at(spec, ("volumeClaimTemplates", "*")):
        claim |= {"apiVersion": "v1", "kind": "PersistentVolumeClaim"}


def _job(body: JsonObject, spec: JsonObject) -> None:
    if "parallelism" not in spec:
        spec["parallelism"] = 1
        spec.setdefault("completions", 1)
    spec.setdefault("backoffLimit", 2**31 - 1 if "backoffLimitPerIndex" in spec else 6)
    replaced = "Failed" if "podFailurePolicy" in spec else "TerminatingOrFailed"
    spec.setdefault("podReplacementPolicy", replaced)
    if labels := mapping_at(spec, "template", "metadata", "labels"):
        mapping_at(body, "metadata").setdefault("labels", dict(labels))


def _claim(_: JsonObject, spec: JsonObject) -> None:
    """Mirror a claim's `dataSource` and `dataSourceRef`, without what the server drops."""
    source = mapping_at(spec, "dataSource")
    if (source.get("apiGroup") or "", source.get("kind")) not in DATA_SOURCES:
        spec.pop("dataSource", None)
    if source := mapping_at(spec, "dataSourceRef") or mapping_at(spec, "dataSource"):
        spec["dataSourceRef"] = source
        if "namespace" not in source:
            spec["dataSource"] = source


def _service(_: JsonObject, spec: JsonObject) -> None:
    for port in mappings_at(spec, ("ports", "*")):
        port["targetPort"] = port.get("targetPort") or port.get("port")
    if spec.get("type") != "ExternalName":
        spec.setdefault("internalTrafficPolicy", "Cluster")
    if spec.get("type") in ("NodePort", "LoadBalancer") or spec.get("externalIPs"):
        spec.setdefault("externalTrafficPolicy", "Cluster")
    if spec.get("type") == "LoadBalancer":
        spec.setdefault("allocateLoadBalancerNodePorts", True)
    config = mapping_at(spec.pop("sessionAffinityConfig", None), "clientIP")
    if spec.get("sessionAffinity") == "ClientIP":
        spec["sessionAffinityConfig"] = {"clientIP": {"timeoutSeconds": 10800} | config}


def _autoscaler(body: JsonObject, spec: JsonObject) -> None:
    if body.get("apiVersion") == "autoscaling/v1":
        return
    target = {"type": "Utilization", "averageUtilization": 80}
    spec.setdefault(
        "metrics", [{"type": "Resource", "resource": {"name": "cpu", "target": target}}]
    )
    if "behavior" in spec:
        given = mapping_at(spec, "behavior")
        spec["behavior"] = {way: rules | mapping_at(given, way) for way, rules in _SCALING.items()}


def _network_policy(_: JsonObject, spec: JsonObject) -> None:
    spec.setdefault("policyTypes", ["Ingress", "Egress"] if "egress" in spec else ["Ingress"])


def _binding(body: JsonObject, _: JsonObject) -> None:
    for subject in mappings_at(body, ("subjects", "*")):
        if subject.get("kind") != "ServiceAccount":
            subject.setdefault("apiGroup", "rbac.authorization.k8s.io")


def _namespace(body: JsonObject, spec: JsonObject) -> None:
    metadata = mapping_at(body, "metadata")
    own = {"kubernetes.io/metadata.name": metadata.get("name")}
    metadata["labels"] = mapping_at(metadata, "labels") | own
    body["spec"] = {"finalizers": ["kubernetes"]} | spec


def _limit_range(_: JsonObject, spec: JsonObject) -> None:
    for limit in mappings_at(spec, ("limits", "*")):
        if limit.get("type") == "Container":
            default = mapping_at(limit, "max") | mapping_at(limit, "default")
            request = mapping_at(limit, "min") | default | mapping_at(limit, "defaultRequest")
            limit |= {k: v for k, v in (("default", default), ("defaultRequest", request)) if v}


def _crd(_: JsonObject, spec: JsonObject) -> None:
    names = mapping_at(spec, "names")
    names.setdefault("singular", str(names.get("kind")).lower())
    names.setdefault("listKind", f"{names.get('kind')}List")


_FILLERS: dict[str, Callable[[JsonObject, JsonObject], None]] = {
    "Pod": _pod,
    "Deployment": _deployment,
    "DaemonSet": _daemon_set,
    "StatefulSet": _stateful_set,
    "Job": _job,
    "PersistentVolumeClaim": _claim,
    "Service": _service,
    "HorizontalPodAutoscaler": _autoscaler,
    "NetworkPolicy": _network_policy,
    "RoleBinding": _binding,
    "ClusterRoleBinding": _binding,
    "Namespace": _namespace,
    "LimitRange": _limit_range,
    "CustomResourceDefinition": _crd,
}
