"""Three ways to change a pod spec or a container: fill in, merge, and append."""

from collections.abc import Iterator

from manifest_fixups._data import JsonObject, JsonPath, JsonValue, copy, mapping_at
from manifest_fixups.kube._patch.merge_rules import KeyedItems, after_what_they_use, displaced_keys
from manifest_fixups.kube._patch.merging import Merger
from manifest_fixups.kube._schema.schema import Schema
from manifest_fixups.kube._schema.schemas import POD_SPEC, built_in_type


def missing_defaults(
    value: JsonObject, defaults: JsonObject, path: JsonPath = ()
) -> Iterator[tuple[JsonPath, JsonValue]]:
    """Yield the path and a copy of each leaf of `defaults` that `value` lacks, below `path`.

    A default is no leaf of `value` where that has chosen an alternative, such as another handler.
    """
    for key, default in defaults.items():
        own = value.get(key)
        rivals = (
            displaced_keys(str(path[-1]), value, {key: default}) if path and own is None else ()
        )
        if default is None or any(value.get(rival) is not None for rival in rivals):
            continue
        if isinstance(default, dict) and default and isinstance(own, (dict, type(None))):
            yield from missing_defaults(own or {}, default, (*path, key))
        elif own is None:
            yield (*path, key), copy(default)


def merge_into_pod(value: JsonObject, patch: JsonObject, *, is_container: bool = False) -> None:
    """Change the pod spec `value`, or with `is_container` a container, by a strategic `patch`."""
    merged = Merger(True, False, False).merge(value, copy(patch), _schema(is_container), "", "")
    value.clear()
    value.update(merged)


def append_to_pod(value: JsonObject, lists: JsonObject, *, is_container: bool = False) -> None:
    """Append the items of `lists` to the pod spec `value`, or with `is_container` to a container.

    An item is left out if it is there already, by its merge key or else as a whole.
    """
    _append(value, lists, _schema(is_container), ())


def _schema(is_container: bool) -> Schema:
    return built_in_type("core.v1.Container" if is_container else POD_SPEC)


def _append(value: JsonObject, lists: JsonObject, schema: Schema, path: JsonPath) -> None:
    for key, given in lists.items():
        own = value.get(key)
        if isinstance(given, dict) and isinstance(own, (dict, type(None))):
            value[key] = own = mapping_at(own)
            _append(own, given, schema.child(key), (*path, key))
        elif isinstance(given, list) and isinstance(own, (list, type(None))):
            items = KeyedItems(own or [], schema.child(key), "/".join(map(str, ("", *path, key))))
            # Words of a command line mean something together, and one may well be there twice.
            if key in ("args", "command"):
                starts = range(len(items.items) - len(given) + 1)
                is_there = any(items.items[start : start + len(given)] == given for start in starts)
                value[key] = [*items.items, *([] if is_there else given)]
                continue
            for item in given:
                if not items.find(item):
                    items.append(copy(item))
            value[key] = (
                after_what_they_use(items.items, own or []) if key == "env" else items.items
            )
