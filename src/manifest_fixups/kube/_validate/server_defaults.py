"""What the API server fills in to a built-in object, and what it takes for nothing at all."""

from manifest_fixups._data import JsonObject, JsonPath, JsonValue, dig, mapping_at
from manifest_fixups.kube._api.quantities import canonical_quantity
from manifest_fixups.kube._pods.image_names import ImageName
from manifest_fixups.kube._schema.node import Schema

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
}
_JOB = {
    "backoffLimit": 6,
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
        "podManagementPolicy": "OrderedReady",
        "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain", "whenScaled": "Retain"},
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
    "CSIDriver": {"attachRequired": True, "volumeLifecycleModes": ["Persistent"]},
}
_AT_THE_TOP: dict[str, JsonObject] = {
    "Secret": {"type": "Opaque"},
    "StorageClass": {"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate"},
    "PriorityClass": {"preemptionPolicy": "PreemptLowerPriority"},
}
# Go cannot tell false or 0 in these fields from none, as it can in the others.
_WITHOUT_ZERO = {"hostNetwork", "hostPID", "hostIPC", "readOnly", "stdin", "stdinOnce", "tty"}
_WITHOUT_ZERO |= {"paused", "publishNotReadyAddresses", "globalDefault", "initialDelaySeconds"}
_WITHOUT_ZERO |= {"minReadySeconds", "hostPort", "nodePort", "healthCheckNodePort"}
_WITH_EMPTY_STRING = {"storageClassName", "volumeAttributesClassName", "ingressClassName"}


def defaults_at(body: JsonObject, path: JsonPath, schema: Schema) -> JsonObject:
    """Those of the mapping at `path` of `body`, which has this `schema`."""
    kind, holder = str(body.get("kind")), mapping_at(dig(body, path))
    key = next((step for step in reversed(path) if isinstance(step, str)), "")
    found = _BY_KEY.get(key, {}) if path else _AT_THE_TOP.get(kind, {})
    if "containers" in schema.properties:
        found = _POD
    elif "dataSource" in schema.properties:
        found = _CLAIM
    if path == ("spec",):
        found = found | _IN_SPECS.get(kind, {})
    if "imagePullPolicy" in schema.properties:
        image = ImageName.parse(str(holder.get("image")))
        is_latest = image.tag == "latest" or not (image.tag or image.digest)
        found = found | {"imagePullPolicy": "Always" if is_latest else "IfNotPresent"}
    return {name: value for name, value in found.items() if name in schema.properties}


def is_zero(key: str | int, value: JsonValue, holder: Schema) -> bool:
    """Whether the server reads `value` under `key` as it reads no value."""
    if value is None or not isinstance(key, str) or key not in holder.properties:
        return value is None
    if value == {}:
        return "additionalProperties" in holder.child(key).keywords
    if value == "":
        return key not in _WITH_EMPTY_STRING
    return value == [] or (not value and key in _WITHOUT_ZERO)


def with_server_defaults(body: JsonObject, schema: Schema) -> JsonObject:
    """A copy without unknown fields and zero values, and with the defaults that are known here."""

    def filled(value: JsonValue, here: Schema, path: JsonPath) -> JsonValue:
        if isinstance(value, list):
            return [filled(item, here.items, (*path, index)) for index, item in enumerate(value)]
        if not isinstance(value, dict) or here.type == "any":
            return canonical_quantity(value) if here.type == "quantity" else value
        given = {k: v for k, v in value.items() if here.child(k).exists and not is_zero(k, v, here)}
        entries = defaults_at(body, path, here) | given
        return {key: filled(item, here.child(key), (*path, key)) for key, item in entries.items()}

    result: JsonObject = filled(body, schema, ())
    return result
