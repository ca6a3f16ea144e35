"""Updates that the server accepts, but that do not have the effect which they seem to have."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from manifest_fixups._data import JsonObject, JsonPath, JsonValue, dig, mapping_at, pointer
from manifest_fixups.kube._api.kinds import group_kind
from manifest_fixups.kube._schema.node import Schema
from manifest_fixups.kube._schema.objects import schema_for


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
    was_class, now_class = (dig(each, ("storageClassName",)) for each in (was, now))
    if new.get("kind") == "PersistentVolumeClaim" and was_class is None and now_class is not None:
        yield "the server refuses this, unless the class that it now names is the default one"


def lingering_keys(old: JsonObject, new: JsonObject, method: str) -> set[str]:
    """The keys that a Secret keeps in the cluster, although `new` no longer has them.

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
