"""Why the API server would refuse an update, or would accept it with a surprising result."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from manifest_fixups._data import (
    JsonObject,
    JsonPath,
    JsonValue,
    dig,
    mapping_at,
    mappings_at,
    pointer,
)
from manifest_fixups.kube._api.kinds import CRD, group_kind, is_built_in, kind_name
from manifest_fixups.kube._cluster import Cluster
from manifest_fixups.kube._schema.schema import Schema
from manifest_fixups.kube._schema.schemas import schema_for, schema_in
from manifest_fixups.kube._validate.cel.rules import transition_problems
from manifest_fixups.kube._validate.field import Problem
from manifest_fixups.kube._validate.immutable import frozen_changes, may_be_frozen
from manifest_fixups.kube._validate.stored import as_stored, as_updated
from manifest_fixups.kube._validate.validation import problems

IMMUTABLE_WORDS = "is immutable"
_WITH_A_STRATEGY = ("Deployment", "StatefulSet")
_SET_BY_THE_CLUSTER = {
    "PersistentVolumeClaim": ("storageClassName", "volumeName"),
    "Job.batch": ("selector",),
    "Pod": ("nodeName",),
}


def update_problems(
    old: JsonObject, new: JsonObject, crd: JsonObject | None, method: str, cluster: Cluster
) -> list[Problem]:
    """Return what the server refuses when `old` is updated to `new`.

    A custom kind needs its `crd`.
    """
    kind = group_kind(new)
    if not is_built_in(*kind):
        return list(_in_a_custom_resource(old, new, crd))
    found = []
    has_a_new_strategy = kind[1] in _WITH_A_STRATEGY and _strategy_of(old) != _strategy_of(new)
    if has_a_new_strategy or may_be_frozen(old, new):
        live, updated = as_stored(old, None, cluster), as_updated(old, new, method, cluster)
        found = [Problem(path, IMMUTABLE_WORDS) for path in frozen_changes(live, updated, cluster)]
        found += _from_leftovers(new, updated, cluster) if has_a_new_strategy else ()
    found += cleared_by_null(new)
    if kind == ("", "Service"):
        found += _in_a_service(mapping_at(old, "spec"), mapping_at(new, "spec"))
    if kind == CRD:
        found += _dropped_versions(old, new)
    if method == "replace":
        found += lost_by_replacing(new)
    return found


def overlap(one: JsonPath, other: JsonPath) -> bool:
    """Say whether one of the two paths leads to the other."""
    return all(a == b for a, b in zip(one, other, strict=False))


def _in_a_custom_resource(
    old: JsonObject, new: JsonObject, crd: JsonObject | None
) -> Iterator[Problem]:
    if keywords := schema_in(crd, str(new.get("apiVersion"))):
        yield from transition_problems(
            as_stored(old, crd), as_stored(new, crd), Schema(keywords), ()
        )


def _strategy_of(body: JsonObject) -> object:
    return dig(body, ("spec", "strategy")), dig(body, ("spec", "updateStrategy"))


def _from_leftovers(new: JsonObject, updated: JsonObject, cluster: Cluster) -> Iterator[Problem]:
    own = {problem.path for problem in problems(new, None, cluster)}
    for problem in problems(updated, None, cluster):
        if problem.sort == "value" and problem.path not in own:
            words = f"keeps the default at {pointer(problem.path)}, which {problem.message}"
            yield Problem(problem.path[:2], words)


def _in_a_service(was: JsonObject, now: JsonObject) -> Iterator[Problem]:
    if "ExternalName" in (was.get("type"), now.get("type")):
        return
    before, after = (spec.get("clusterIP") or dig(spec, ("clusterIPs", 0)) for spec in (was, now))
    # Where the new one gives no address, the Service keeps the one that it has.
    if after not in (None, before):
        yield Problem(
            ("spec", "clusterIP" if now.get("clusterIP") else "clusterIPs"), IMMUTABLE_WORDS
        )
    elif before == "None" and now.get("type") in ("NodePort", "LoadBalancer"):
        yield Problem(
            ("spec", "type"), "needs an address, which a headless Service cannot be given"
        )
    family = ("ipFamilies", 0)
    is_free = before == "None" and not now.get("selector")
    if len({dig(was, family), dig(now, family)} - {None}) > 1 and not is_free:
        yield Problem(("spec", *family), IMMUTABLE_WORDS)
    has_a_policy = any(spec.get("ipFamilyPolicy") for spec in (was, now))
    if before == "None" and now.get("selector") and not (was.get("selector") or has_a_policy):
        words = "cannot be added on a single-stack cluster, unless ipFamilyPolicy is set too"
        yield Problem(("spec", "selector"), words)


def _dropped_versions(old: JsonObject, new: JsonObject) -> Iterator[Problem]:
    kept = [version.get("name") for version in mappings_at(new, ("spec", "versions", "*"))]
    for version in mappings_at(old, ("spec", "versions", "*")):
        if version.get("storage") and version.get("name") not in kept:
            yield Problem(("spec", "versions"), "lacks the version in which its objects are stored")


def lost_by_replacing(new: JsonObject) -> Iterator[Problem]:
    """Yield each immutable field that the cluster sets, and that a full update would remove."""
    spec, kind = mapping_at(new, "spec"), new.get("kind")
    field = {"Job": "selector", "PersistentVolumeClaim": "volumeName", "Pod": "nodeName"}.get(
        str(kind)
    )
    if field and not spec.get(field):
        yield Problem(("spec", field), "is set by the cluster, and Replace=true would remove it")


def cleared_by_null(body: JsonObject) -> Iterator[Problem]:
    """Yield each null in an immutable field that the cluster sets. An update would clear that."""
    spec = mapping_at(body, "spec")
    for field in _SET_BY_THE_CLUSTER.get(kind_name(group_kind(body)), ()):
        if field in spec and spec[field] is None:
            yield Problem(("spec", field), "is null, which would clear what the cluster has set")


def surprises(old: JsonObject, new: JsonObject, method: str) -> Iterator[str]:
    if method in ("client-side", "three-way") and (schema := schema_for(new)):
        for path, keys in _confused_lists(old, new, schema, ()):
            # Server-side apply helps only where a second key, such as a protocol, tells them apart.
            remedy = "use server-side apply" if keys[1:] else "remove the repeated item"
            yield (
                f"client-side apply tells the items of {pointer(path)} apart by their {keys[0]}"
                f" alone, and so gets this change wrong or fails; {remedy}"
            )
    was, now = mapping_at(old, "spec"), mapping_at(new, "spec")
    is_plain_service = group_kind(new) == ("", "Service") and now.get("type") in (None, "ClusterIP")
    if is_plain_service and was.get("clusterIP") == "None" and not now.get("clusterIP"):
        yield "it stays headless, since a Service keeps its address; delete it to give it one"
    was_class, now_class = (dig(spec, ("storageClassName",)) for spec in (was, now))
    if new.get("kind") == "PersistentVolumeClaim" and was_class is None and now_class is not None:
        yield "the server refuses this, unless the class that it now names is the default one"


def lingering_keys(old: JsonObject, new: JsonObject, method: str) -> set[str]:
    """Return the keys that a Secret keeps in the cluster, although `new` no longer has them.

    An apply takes a key out of the field that it was written in, but the server has moved those
    of `stringData` into `data`. Both Secrets are given as they are written.
    """
    # An apply deletes the whole of a mapping that is no longer written.
    drops_data = "data" in old and new.get("data") is None
    if method == "replace" or drops_data:
        return set()
    written = {*mapping_at(old, "data"), *mapping_at(new, "data"), *mapping_at(new, "stringData")}
    return mapping_at(old, "stringData").keys() - written


def _confused_lists(
    old: JsonValue, new: JsonValue, schema: Schema, path: JsonPath
) -> Iterator[tuple[JsonPath, Sequence[str]]]:
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in (key for key in new if key in old):
            yield from _confused_lists(old[key], new[key], schema.child(key), (*path, key))
    elif isinstance(old, list) and isinstance(new, list) and schema.merge_keys:
        key = schema.merge_keys[0]
        before, after = _by_key(old, key), _by_key(new, key)
        for value, items in after.items():
            earlier = before.get(value, [])
            if len(items) == len(earlier) == 1:
                place = (*path, new.index(items[0]))
                yield from _confused_lists(earlier[0], items[0], schema.items, place)
            elif earlier != items and (len(items) > 1 or len(earlier) > 1):
                yield path, schema.merge_keys


def _by_key(items: list[JsonValue], key: str) -> dict[str, list[JsonValue]]:
    found = defaultdict(list)
    for item in items:
        found[repr(mapping_at(item).get(key))].append(item)
    return found
