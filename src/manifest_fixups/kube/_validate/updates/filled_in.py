"""The object that the server holds after a create, and after an update by each method.

Only those defaults are filled in that outlive their cause, or that an immutable field depends on.
"""

from manifest_fixups._data import JsonObject, JsonValue, copy, dig, mapping_at, mappings_at
from manifest_fixups.kube._api.kinds import group_kind
from manifest_fixups.kube._api.scope_tables import is_built_in
from manifest_fixups.kube._pods.finding import is_workload, pod_specs
from manifest_fixups.kube._schema.node import Schema
from manifest_fixups.kube._schema.objects import nearest_schema
from manifest_fixups.kube._validate.gates import dropped_fields

_DATA_SOURCES = (("", "PersistentVolumeClaim"), ("snapshot.storage.k8s.io", "VolumeSnapshot"))


def as_created(body: JsonObject) -> JsonObject:
    stored: JsonObject = copy(body)
    if not is_built_in(*group_kind(body)):
        return stored
    for dropped in dropped_fields(body):
        del dig(stored, dropped.path[:-1])[dropped.path[-1]]
    for pod in pod_specs(stored) if is_workload(group_kind(body)) else ():
        if account := pod.get("serviceAccountName") or pod.get("serviceAccount"):
            pod["serviceAccountName"] = pod["serviceAccount"] = account
    if fill := _FILLERS.get(str(body.get("kind"))):
        fill(mapping_at(stored, "spec"))
    return stored


def as_updated(old: JsonObject, new: JsonObject, method: str) -> JsonObject:
    """An apply removes only what the last apply had, so what the server filled in stays."""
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
    """The two fields mirror each other, once the server has dropped what it does not support."""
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
