"""An object as the API server stores it, with every default filled in.

Only those defaults are filled in that outlive their cause, or that an immutable field depends on.
"""

import re

from manifest_fixups._data import (
    JsonObject,
    JsonPath,
    JsonValue,
    copy,
    dig,
    mapping_at,
    mappings_at,
    values_at,
)
from manifest_fixups.kube._api.kinds import group_kind, is_built_in
from manifest_fixups.kube._api.quantities import canonical_quantity
from manifest_fixups.kube._api.secrets import secret_as_stored
from manifest_fixups.kube._pods.finding import containers_of, is_workload, pod_specs
from manifest_fixups.kube._pods.images import ImageName
from manifest_fixups.kube._schema.schemas import (
    ANYTHING,
    Schema,
    nearest_schema,
    schema_for,
    schema_in,
    with_header,
)
from manifest_fixups.kube._validate.built_in_schema import check_shape
from manifest_fixups.kube._validate.field import Problem, unknown_field
from manifest_fixups.kube._validate.gates import dropped_fields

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
EMBEDS = "x-kubernetes-embedded-resource"
_DATA_SOURCES = (("", "PersistentVolumeClaim"), ("snapshot.storage.k8s.io", "VolumeSnapshot"))
_TOKEN_PATH = "/var/run/secrets/kubernetes.io/serviceaccount"
# Only the cluster knows what these fields hold by the time that a policy sees them.
_UNKNOWN_IN_ALL = r"uid|creationTimestamp|managedFields|generation|userInfo|options|dryRun"
_UNKNOWN_IN_KINDS = {
    "Pod": "tolerations|priority|sources",
    "Service": "clusterIPs?|ipFamil\\w+|nodePort|healthCheckNodePort|sessionAffinityConfig",
    "Job": "selector|podReplacementPolicy|template.metadata",
    "DaemonSet": "updateStrategy",
    "HorizontalPodAutoscaler": "metrics|behavior",
    "PersistentVolumeClaim": "finalizers",
    "Namespace": "finalizers",
    "NetworkPolicy": "policyTypes",
}


def defaults_at(body: JsonObject, path: JsonPath, schema: Schema) -> JsonObject:
    """Return the defaults of the mapping at `path` of `body`, which has this `schema`."""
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
    """Say whether the server reads `value` under `key` as it reads no value."""
    if value is None or not isinstance(key, str) or key not in holder.properties:
        return value is None
    if value == {}:
        return "additionalProperties" in holder.child(key).keywords
    if value == "":
        return key not in _WITH_EMPTY_STRING
    return value == [] or (not value and key in _WITHOUT_ZERO)


def with_server_defaults(body: JsonObject, schema: Schema) -> JsonObject:
    """Return a built-in object with its defaults, and without unknown fields or zero values."""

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


def with_defaults(
    value: JsonValue, schema: Schema, path: JsonPath, found: list[Problem]
) -> JsonValue:
    """Return a custom resource with its CRD's defaults, and without unknown fields or nulls.

    Each problem is added to `found`.
    """
    if schema is ANYTHING:
        return value
    if isinstance(value, list) and schema.type in ("array", "any"):
        return [
            with_defaults(_or_default(item, schema.items), schema.items, (*path, index), found)
            for index, item in enumerate(value)
        ]
    if not isinstance(value, dict) or schema.type not in ("object", "any"):
        return value
    if not path or schema.keywords.get(EMBEDS):
        schema = with_header(schema)
    defaults = {key: schema.child(key).default for key in schema.properties}
    defaults = {key: default for key, default in defaults.items() if default is not None}
    stored = {}
    for key, given in (defaults | value).items():
        child = schema.child(key)
        item = _or_default(given, child)
        if not child.exists:
            found.append(unknown_field((*path, key), schema.properties))
        elif child.is_built_in:
            check_shape(item, child, (*path, key), found)
            stored[key] = {} if item is None and key == "metadata" else item
        elif item is not None or child.keywords.get("nullable"):
            stored[key] = with_defaults(item, child, (*path, key), found)
        elif child.type != "any" and path[:1] != ("status",):
            found.append(Problem((*path, key), "is null, which server-side apply refuses", "null"))
    return stored


def _or_default(value: JsonValue, schema: Schema) -> JsonValue:
    return schema.default if value is None and not schema.keywords.get("nullable") else value


def as_created(body: JsonObject) -> JsonObject:
    stored: JsonObject = copy(body)
    if not is_built_in(*group_kind(body)):
        return stored
    for dropped in dropped_fields(body):
        del dig(stored, dropped.path[:-1])[dropped.path[-1]]
    if is_workload(group_kind(body)):
        for pod in pod_specs(stored):
            if account := pod.get("serviceAccountName") or pod.get("serviceAccount"):
                pod["serviceAccountName"] = pod["serviceAccount"] = account
    if fill := _FILLERS.get(str(body.get("kind"))):
        fill(mapping_at(stored, "spec"))
    return stored


def as_updated(old: JsonObject, new: JsonObject, method: str) -> JsonObject:
    """Return what the server holds after an update from `old` to `new` by this `method`.

    An apply removes only what the last apply had, so what the server filled in stays.
    """
    if method == "replace":
        return as_created(new)
    merged = _with_leftovers(as_created(old), old, new, nearest_schema(new), method)
    return as_created(merged)


def _with_leftovers(
    live: JsonValue, old: JsonValue, new: JsonValue, schema: Schema, method: str
) -> JsonValue:
    if not (isinstance(live, dict) and isinstance(new, dict)):
        return new
    given = mapping_at(old)
    # A patch clears the other members of a union, which a server-side apply knows nothing of.
    is_cleared = "retainKeys" in schema.patch_strategy and method != "server-side"
    merged = {} if is_cleared else {key: value for key, value in live.items() if key not in given}
    for key, value in new.items():
        held, before, child = live.get(key), given.get(key), schema.child(key)
        if value is not None or method != "server-side":
            merged[key] = _with_leftovers(held, before, value, child, method)
        # To a patch a null means "delete". Server-side apply takes it for an empty mapping.
        elif leftovers := _with_leftovers(held, before, {}, child, method):
            merged[key] = leftovers
    return merged


def _deployment(spec: JsonObject) -> None:
    strategy = spec["strategy"] = mapping_at(spec, "strategy")
    if (strategy.get("type") or "RollingUpdate") == "RollingUpdate":
        defaults = {"maxSurge": "25%", "maxUnavailable": "25%"}
        strategy["rollingUpdate"] = defaults | mapping_at(strategy, "rollingUpdate")


def _stateful_set(spec: JsonObject) -> None:
    strategy = spec["updateStrategy"] = mapping_at(spec, "updateStrategy")
    if not strategy.get("type"):
        strategy["type"] = "RollingUpdate"
        strategy["rollingUpdate"] = mapping_at(strategy, "rollingUpdate")
    if strategy["type"] == "RollingUpdate" and strategy.get("rollingUpdate") == {}:
        strategy["rollingUpdate"] = {"partition": 0}
    for claim in mappings_at(spec, ("volumeClaimTemplates", "*")):
        claim |= {"apiVersion": "v1", "kind": "PersistentVolumeClaim"}


def _job(spec: JsonObject) -> None:
    if spec.get("parallelism") is None:
        spec["parallelism"] = 1
        if spec.get("completions") is None:
            spec["completions"] = 1


def _claim(spec: JsonObject) -> None:
    """Mirror a claim's `dataSource` and `dataSourceRef`, without what the server drops."""
    if mapping_at(spec, "dataSourceRef").get("namespace"):
        del spec["dataSourceRef"]
    source = mapping_at(spec, "dataSource")
    if (source.get("apiGroup") or "", source.get("kind")) not in _DATA_SOURCES:
        spec.pop("dataSource", None)
    if source := mapping_at(spec, "dataSourceRef") or mapping_at(spec, "dataSource"):
        spec["dataSource"] = spec["dataSourceRef"] = source


_FILLERS = {
    "Deployment": _deployment,
    "StatefulSet": _stateful_set,
    "Job": _job,
    "PersistentVolumeClaim": _claim,
}


def as_admitted(body: JsonObject, crd: JsonObject | None, namespace: str | None) -> JsonObject:
    if schema := schema_for(body):
        admitted = with_server_defaults(secret_as_stored(as_created(body)), schema)
        _fill_in(admitted)
    elif keywords := schema_in(crd, str(body.get("apiVersion"))):
        admitted = with_defaults(body, Schema(keywords), (), [])
    else:
        admitted = dict(body)
    metadata = mapping_at(admitted, "metadata") | {"namespace": namespace}
    if group_kind(body) == ("", "Namespace"):
        own = {"kubernetes.io/metadata.name": metadata.get("name")}
        metadata["labels"] = mapping_at(metadata, "labels") | own
    return admitted | {"metadata": {key: value for key, value in metadata.items() if value}}


def reads_the_unknown(expression: str, body: JsonObject) -> bool:
    """Say whether `expression` names a field that the cluster sets in objects such as `body`."""
    kind = str(body.get("kind"))
    words = [_UNKNOWN_IN_ALL, "status", _UNKNOWN_IN_KINDS.get(kind, "")]
    if kind == "PersistentVolumeClaim" and "storageClassName" not in mapping_at(body, "spec"):
        words.append("storageClassName")
    if kind == "Ingress" and "ingressClassName" not in mapping_at(body, "spec"):
        words.append("ingressClassName")
    if kind == "Pod" and mapping_at(body, "spec").get("automountServiceAccountToken") is None:
        words += ["projected", "volumeMounts"]  # Its account may switch the token off.
    return bool(re.search(rf"[.?](?:{'|'.join(filter(None, words))})\b", expression))


def _fill_in(body: JsonObject) -> None:
    """Fill in the defaults that depend on other fields."""
    kind, spec = body["kind"], mapping_at(body, "spec")
    for _, volume in (
        volume for pod in pod_specs(body) for volume in values_at(pod, ("volumes", "*"))
    ):
        if mapping_at(volume).keys() == {"name"}:
            volume["emptyDir"] = {}
    for subject in mappings_at(body, ("subjects", "*")):
        if subject.get("kind") != "ServiceAccount":
            subject.setdefault("apiGroup", "rbac.authorization.k8s.io")
    if kind == "Deployment":
        spec["strategy"].setdefault("type", "RollingUpdate")
    elif kind == "Service":
        _fill_in_service(spec)
    elif kind == "Pod":
        _fill_in_pod(spec)


def _fill_in_service(spec: JsonObject) -> None:
    for port in mappings_at(spec, ("ports", "*")):
        port["targetPort"] = port.get("targetPort") or port.get("port")
    if spec.get("type") != "ExternalName":
        spec.setdefault("internalTrafficPolicy", "Cluster")
    if spec.get("type") in ("NodePort", "LoadBalancer") or spec.get("externalIPs"):
        spec.setdefault("externalTrafficPolicy", "Cluster")
    if spec.get("type") == "LoadBalancer":
        spec.setdefault("allocateLoadBalancerNodePorts", True)


def _fill_in_pod(spec: JsonObject) -> None:
    spec["serviceAccountName"] = spec["serviceAccount"] = (
        spec.get("serviceAccountName") or "default"
    )
    has_a_token = spec.get("automountServiceAccountToken") is not False
    if has_a_token and isinstance(spec.setdefault("volumes", []), list):
        spec["volumes"].append(
            {"name": "kube-api-access-xxxxx", "projected": {"defaultMode": 0o644}}
        )
    for container in containers_of(spec):
        resources = mapping_at(container, "resources")
        if limits := mapping_at(resources, "limits"):
            resources["requests"] = limits | mapping_at(resources, "requests")
        if spec.get("hostNetwork"):
            for port in mappings_at(container, ("ports", "*")):
                port.setdefault("hostPort", port.get("containerPort"))
        if has_a_token and isinstance(container.setdefault("volumeMounts", []), list):
            mount = {"name": "kube-api-access-xxxxx", "mountPath": _TOKEN_PATH, "readOnly": True}
            container["volumeMounts"].append(mount)
