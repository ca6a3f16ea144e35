"""Fills in a pod's defaults, except those that would overrule it or make it invalid."""

from collections.abc import Callable
from typing import NamedTuple

from manifest_fixups import kube
from manifest_fixups._data import JsonObject, JsonPath, JsonValue, dig

_SELF_CONTAINED = {"args", "command", "env", "envFrom", "affinity", "tolerations", "nodeSelector"}
_SELF_CONTAINED |= {"livenessProbe", "readinessProbe", "startupProbe"}
# The validity of these common defaults depends on no field of a pod beyond those listed.
_SIMPLE_DEFAULTS = {"resources", "imagePullPolicy", "priorityClassName", "imagePullSecrets"}
_BEHIND_SIMPLE_DEFAULTS = {"name", "image", "resourceClaims"}
# For each of these fields of a pod, the others that decide the same.
_SAID_BY: dict[str | int, tuple[str, ...]] = {
    "serviceAccountName": ("serviceAccount",),
    "serviceAccount": ("serviceAccountName",),
    "priorityClassName": ("priority",),
    "nodeSelector": ("nodeName",),
}


class _Leaf(NamedTuple):
    holder: JsonObject  # This is the pod spec or one of its containers.
    path: JsonPath
    value: JsonValue
    number: int  # This tells one holder from another.


def fill_in_defaults(
    kind: str,
    pod: JsonObject,
    defaults: list[tuple[JsonObject, JsonObject]],
    warn: Callable[[str], None],
) -> None:
    """Set the `defaults` of a pod spec and its containers, except those that make it invalid."""
    leaves = [
        _Leaf(holder, path, value, number)
        for number, (holder, given) in enumerate(defaults)
        for path, value in kube.missing_defaults(holder, given)
        if not _is_decided(pod, holder, path)
    ]
    undo = _write(leaves)
    if not leaves or not _problems(kind, _without_bystanders(pod, leaves)):
        return
    problems = _problems(kind, pod)
    undo()
    tolerated = _problems(kind, pod)
    if problems.keys() <= tolerated.keys():
        _write(leaves)
        return
    _write_what_fits(kind, pod, leaves, 0, tolerated, warn)


def _is_decided(pod: JsonObject, holder: JsonObject, path: JsonPath) -> bool:
    """Say whether the pod already decides an unset field through another one."""
    if holder is pod and any(pod.get(key) is not None for key in _SAID_BY.get(path[0], ())):
        return True
    if path[0] == "resources" and len(path) == 3:
        # The server sets a request that is missing to its limit, and a pod's own are for all.
        has_a_limit = path[1] == "requests" and dig(holder, ("resources", "limits", path[2]))
        return bool(has_a_limit or (holder is not pod and dig(pod, path)))
    # A container's security context would win over its pod's.
    return holder is not pod and path[0] == "securityContext" and dig(pod, path[:2]) is not None


def _without_bystanders(pod: JsonObject, leaves: list[_Leaf]) -> JsonObject:
    """Return a pod without the fields that these defaults cannot make invalid, for speed."""
    touched = {leaf.path[0] for leaf in leaves}

    def trimmed(holder: JsonObject) -> JsonObject:
        if touched <= _SIMPLE_DEFAULTS:
            kept = holder.keys() & (touched | _BEHIND_SIMPLE_DEFAULTS)
        else:
            kept = holder.keys() - (_SELF_CONTAINED - touched)
        return {key: holder[key] for key in kept}

    return trimmed(pod) | {
        key: list(map(trimmed, kube.mappings_at(pod, (key, "*"))))
        for key in ("initContainers", "containers")
    }


def _write_what_fits(
    kind: str,
    pod: JsonObject,
    leaves: list[_Leaf],
    depth: int,
    tolerated: dict[object, str],
    warn: Callable[[str], None],
) -> None:
    """Write the defaults that keep the pod valid, in ever smaller groups, as some need others."""
    groups: dict[object, list[_Leaf]] = {}
    for leaf in leaves:
        groups.setdefault((leaf.number, leaf.path[: depth + 1]), []).append(leaf)
    for group in groups.values():
        undo = _write(group)
        new = [text for key, text in _problems(kind, pod).items() if key not in tolerated]
        if not new:
            continue
        undo()
        if any(len(leaf.path) > depth + 1 for leaf in group):
            _write_what_fits(kind, pod, group, depth + 1, tolerated, warn)
        else:
            holder, path, *_ = group[0]
            whose = "" if holder is pod else f" for the container {holder.get('name')}"
            warn(f"the default {kube.pointer(path)}{whose} is left out, because then {new[0]}")


def _write(leaves: list[_Leaf]) -> Callable[[], None]:
    """Write the `leaves`, and return what undoes that."""
    added: list[tuple[JsonObject, str, bool]] = []
    for holder, path, value, _ in leaves:
        for depth, key in enumerate(map(str, path), 1):
            if holder.get(key) is None:
                added.append((holder, key, key in holder))
                holder[key] = value if depth == len(path) else {}
            if not isinstance(holder := holder[key], dict):
                break

    def undo() -> None:
        for mapping, key, was_null in reversed(added):
            if was_null:
                mapping[key] = None
            else:
                del mapping[key]

    return undo


def _problems(kind: str, pod: JsonObject) -> dict[object, str]:
    found: dict[object, str] = {
        problem: f"{kube.pointer(problem.path)} {problem.message}"
        for problem in kube.pod_problems(pod)
        if problem.sort in ("type", "value")
    }
    if kind in ("DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"):
        if pod.get("activeDeadlineSeconds") is not None:
            found["deadline"] = f"the pod has a deadline, which a {kind} does not allow"
        if pod.get("restartPolicy") in ("Never", "OnFailure"):
            found["restart"] = f"the pod does not always restart, which a {kind} needs"
    # The API server accepts this one, and then the node refuses to start the container.
    for key in ("initContainers", "containers"):
        for path, container in kube.values_at(pod, (key, "*")):
            context = kube.mapping_at(pod, "securityContext") | kube.mapping_at(
                container, "securityContext"
            )
            if context.get("runAsNonRoot") is True and context.get("runAsUser") == 0:
                found[path] = f"{kube.pointer(path)} has to run as root and as non-root"
    return found
