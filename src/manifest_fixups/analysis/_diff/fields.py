"""Finds the fields in which two objects differ in meaning."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from manifest_fixups._data import JsonObject, JsonPath, JsonValue, align, same
from manifest_fixups.kube import parse_quantity
from manifest_fixups.kube._schema.schema import Schema
from manifest_fixups.kube._schema.schemas import nearest_schema, with_pod_lists

NullCounts = Callable[[JsonPath], bool]


class Delta(NamedTuple):
    """One field's `old` and `new` value, where None means that the field is absent.

    `old_path` differs from `path` in a list whose items have moved. Where the `order_alone` of a
    keyed list differs, the object means the same, but the server still counts it as an update.
    """

    path: JsonPath
    label: str
    old: JsonValue
    new: JsonValue
    old_path: JsonPath = ()
    order_alone: bool = False

    def at(self, step: str | int, label: str, old: JsonValue, new: JsonValue) -> "Delta":
        label = f"{self.label}{label}".removeprefix(".")
        return Delta((*self.path, step), label, old, new, (*self.old_path, step))


def deltas(old: JsonObject, new: JsonObject, crd: JsonObject | None) -> Iterator[Delta]:
    schema = nearest_schema(new, crd)
    return _walk(Delta((), "", old, new), schema, partial(_keeps_null, schema))


def _keeps_null(root: Schema, path: JsonPath) -> bool:
    """Say whether the server stores a null at `path`, as itself or as an empty string."""
    holder = root.at(path[:-1])
    if holder.is_built_in:
        return holder.others.exists
    return bool(holder.child(path[-1]).keywords.get("nullable"))


def _walk(here: Delta, schema: Schema, counts: NullCounts) -> Iterator[Delta]:
    old, new = here.old, here.new
    if same(old, new):
        return
    # These mappings mean nothing when they are empty, unlike `emptyDir: {}`.
    is_a_map = here.path[-1:] in (("labels",), ("annotations",), ("data",), ("resources",))
    if schema.is_built_in and is_a_map:
        old, new = ({} if value is None else value for value in (old, new))
    if schema.is_built_in and (isinstance(old, list) or isinstance(new, list)):
        old, new = ([] if value in (None, {}) else value for value in (old, new))
    if _differ_in_nulls(here._replace(old=old, new=new), counts):
        yield here  # None cannot mean both null and nothing, so their holder is the delta.
    elif isinstance(old, dict) and isinstance(new, dict):
        if "containers" in new and not schema.is_built_in:
            schema = with_pod_lists(schema)
        for key in {**old, **new}:
            label = f".{key}" if key.isidentifier() else f"[{key}]"
            yield from _walk(
                here.at(key, label, old.get(key), new.get(key)), schema.child(key), counts
            )
    elif isinstance(old, list) and isinstance(new, list):
        yield from _items(here._replace(old=old, new=new), schema, counts)
    elif not _is_the_same_amount(here, schema):
        yield here


def _differ_in_nulls(here: Delta, counts: NullCounts) -> bool:
    old, new = here.old, here.new
    if isinstance(old, list) and isinstance(new, list):
        return old.count(None) != new.count(None)
    if not (here.path and isinstance(old, dict) and isinstance(new, dict)):
        return False
    on_one_side = old.keys() ^ new.keys()
    nulls = (key for key in on_one_side if old.get(key) is None and new.get(key) is None)
    return any(counts((*here.path, key)) for key in nulls)


def _is_the_same_amount(here: Delta, schema: Schema) -> bool:
    amount = parse_quantity(here.old) if schema.type == "quantity" else None
    return amount is not None and amount == parse_quantity(here.new)


def _items(here: Delta, schema: Schema, counts: NullCounts) -> Iterator[Delta]:
    old_keys, new_keys = _keys(here.old, schema), _keys(here.new, schema)
    if old_keys is None or new_keys is None:
        sources = align(here.old, here.new)
        old_keys, new_keys = (list(map(str, range(len(items)))) for items in (here.old, here.new))
        is_ordered = True
    else:
        positions = {key: index for index, key in enumerate(old_keys)}
        sources = [positions.get(key) for key in new_keys]
        is_ordered = schema.merge_keys is None or here.path[-1] == "initContainers"
        # A variable can use only those that come before it.
        is_ordered |= here.path[-1] == "env" and "$(" in repr(here.new)
    kept = [source for source in sources if source is not None]
    if kept != sorted(kept):
        yield here._replace(order_alone=not is_ordered)
        if is_ordered:
            return
    for index in sorted(set(range(len(here.old))).difference(kept)):
        yield here.at(index, f"[{old_keys[index]}]", here.old[index], None)
    for index, source in enumerate(sources):
        item = here.at(index, f"[{new_keys[index]}]", None, here.new[index])
        if source is not None:
            item = item._replace(old=here.old[source], old_path=(*here.old_path, source))
        yield from _walk(item, schema.items, counts)


def _keys(items: list[JsonValue], schema: Schema) -> list[str] | None:
    """Return the key of each list item, or None if nothing tells the items apart."""
    fields = ("name",) if schema.merge_keys is None else schema.merge_keys
    if not fields:
        keys = list(map(str, items))
    elif all(isinstance(item, dict) and fields[0] in item for item in items):
        defaults = {field: schema.items.child(field).default for field in fields}
        keys = [",".join(f"{f}={item.get(f, defaults[f])}" for f in fields) for item in items]
    else:
        return None
    return keys if len(set(keys)) == len(keys) else None
