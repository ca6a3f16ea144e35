"""What the API server fills in, in those fields that an update cannot change."""

from manifest_fixups._data import JsonObject, JsonPath, JsonValue, dig, same
from manifest_fixups.kube._pods import ImageName

_PROBE = {"timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3}
_FALSE_IF_UNSET = ("hostNetwork", "hostPID", "hostIPC", "readOnly", "stdin", "stdinOnce", "tty")
# By the field's name, or by "parent/name" where the name alone means several things.
_DEFAULTS: dict[str, JsonValue] = {
    **_PROBE,
    **dict.fromkeys(_FALSE_IF_UNSET, False),
    **{key: {} for key in ("metadata", "nodeSelector", "spec/securityContext", "status")},
    **{key: {} for key in ("resources", "limits", "requests", "labels", "annotations")},
    "/type": "Opaque",
    "apiGroup": "rbac.authorization.k8s.io",
    "apiVersion": "v1",
    "attachRequired": True,
    "completionMode": "NonIndexed",
    "defaultMode": 0o644,
    "divisor": "0",
    "dnsPolicy": "ClusterFirst",
    "enableServiceLinks": True,
    "expirationSeconds": 3600,
    "httpGet/path": "/",
    "initialDelaySeconds": 0,
    "phase": "Pending",
    "podManagementPolicy": "OrderedReady",
    "preemptionPolicy": "PreemptLowerPriority",
    "priority": 0,
    "protocol": "TCP",
    "reclaimPolicy": "Delete",
    "restartPolicy": "Always",
    "schedulerName": "default-scheduler",
    "scheme": "HTTP",
    "terminationGracePeriodSeconds": 30,
    "terminationMessagePath": "/dev/termination-log",
    "terminationMessagePolicy": "File",
    "volumeBindingMode": "Immediate",
    "volumeLifecycleModes": ["Persistent"],
    "volumeMode": "Filesystem",
}
# In these an empty string is a value of its own. Elsewhere it is the same as none.
_EMPTY_COUNTS = {"storageClassName", "labels", "matchLabels", "annotations", "nodeSelector"}
_EMPTY_COUNTS |= {"data", "binaryData", "parameters", "args", "command"}


def is_default(body: JsonObject, path: JsonPath, value: JsonValue) -> bool:
    """Whether the server stores the same for `value` at `path` of `body` as for none."""
    name, parent = str(path[-1]), str(path[-2]) if len(path) > 1 else ""
    if parent in _EMPTY_COUNTS:
        return False
    if value == "":
        return name not in _EMPTY_COUNTS
    if name == "imagePullPolicy":
        image = ImageName.parse(str(dig(body, (*path[:-1], "image"))))
        is_latest = image.tag == "latest" or not (image.tag or image.digest)
        return bool(value == ("Always" if is_latest else "IfNotPresent"))
    if name == "restartPolicy" and parent != "spec":
        return False  # On a container it makes a sidecar.
    default = _DEFAULTS.get(f"{parent}/{name}", _DEFAULTS.get(name))
    if default == {} and isinstance(value, dict):
        return all(v is None or is_default(body, (*path, key), v) for key, v in value.items())
    return same(value, default)
