"""What is lost together with an object that is deleted or scaled down."""

from collections.abc import Callable

from manifest_fixups._data import JsonObject, JsonValue, dig, mapping_at
from manifest_fixups.kube._api.kinds import CRD, NAMESPACE, Kind, is_built_in

_CONTENTS = {
    CRD: "every object of its kind",
    NAMESPACE: "everything in it",
    ("", "PersistentVolumeClaim"): "the data on its volume",
}
_STATEFUL_SET = ("apps", "StatefulSet")
_RETENTION = "persistentVolumeClaimRetentionPolicy"
# These have data only where a field of their spec asks for its deletion.
_ON_REQUEST = {
    _STATEFUL_SET: ((_RETENTION, "whenDeleted"), "the data of its claims"),
    ("", "PersistentVolume"): (("persistentVolumeReclaimPolicy",), "its data"),
}


def deleted_with(kind: Kind, read_spec: Callable[[], JsonValue] = dict) -> str | None:
    """Return words for the data that is deleted with an object, if any is."""
    if kind in _ON_REQUEST:
        path, words = _ON_REQUEST[kind]
        spec = mapping_at(read_spec())
        has_data = kind != _STATEFUL_SET or spec.get("volumeClaimTemplates")
        return words if has_data and dig(spec, path) == "Delete" else None
    return _CONTENTS.get(kind)


def deleted_by_scaling(kind: Kind, old_spec: JsonObject, new_spec: JsonObject) -> str | None:
    """Return words for the data that a StatefulSet deletes when it gets fewer replicas."""
    was, now = (
        1 if spec.get("replicas") is None else spec["replicas"] for spec in (old_spec, new_spec)
    )
    shrinks = isinstance(was, int) and isinstance(now, int) and now < was
    deletes = dig(new_spec, (_RETENTION, "whenScaled")) == "Delete"
    if kind == _STATEFUL_SET and shrinks and deletes and new_spec.get("volumeClaimTemplates"):
        return "the data of the replicas that go"
    return None


def remark_on_removal(kind: Kind, read: Callable[[], JsonObject]) -> str | None:
    """Return words for what a controller leaves behind or may delete with a deleted object."""
    if kind == _STATEFUL_SET and dig(read(), ("spec", "volumeClaimTemplates")):
        return "its claims stay, and a StatefulSet of another name starts without their data"
    if is_built_in(*kind):
        return None
    body = read()
    finalizers = str(dig(body, ("metadata", "finalizers")))
    if kind[1] == "Application" and "resources-finalizer.argocd.argoproj.io" in finalizers:
        return "its finalizer deletes all that it has deployed"
    if _asks_for_volumes(body.get("spec")):
        return "its operator may delete its volumes"
    return None


def _asks_for_volumes(value: JsonValue) -> bool:
    if isinstance(value, list):
        return any(map(_asks_for_volumes, value))
    fields = mapping_at(value)
    has_a_size = any(mapping_at(fields, key).get("size") for key in ("storage", "volume"))
    has_a_claim = any(key.startswith("volumeClaimTemplate") for key in fields)
    return has_a_size or has_a_claim or any(map(_asks_for_volumes, fields.values()))
