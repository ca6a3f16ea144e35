"""Kubernetes' strategic merge patch, on plain data."""

from __future__ import annotations

from manifest_fixups._errors import EditError
from manifest_fixups._json import JsonObject, JsonValue, same
from manifest_fixups.kube._kinds import group_kind
from manifest_fixups.kube._merge_shapes import UNKNOWN, Shape, built_in_shape, schema_shape
from manifest_fixups.kube._paths import mapping_at
from manifest_fixups.kube._scope_tables import is_built_in

_DELETE_FROM = "$deleteFromPrimitiveList/"


def strategic_merge(
    body: JsonObject, patch: JsonObject, *, schema: JsonObject | None = None
) -> JsonObject:
    """The object `body` after a strategic merge `patch`. Neither is changed. Raises EditError.

    `schema` is a custom kind's OpenAPI schema, which says by what keys its lists are merged.
    """
    if is_built_in(*group_kind(body)):
        shape = built_in_shape(body["apiVersion"], body["kind"])
    else:
        shape = schema_shape(schema or {})
    new: JsonObject = merge(body, patch, shape)
    if patch.get("$patch") == "replace":  # This replaces everything but the object's identity.
        metadata = mapping_at(body, "metadata")
        identity = {key: value for key, value in metadata.items() if key in ("name", "namespace")}
        head = {"apiVersion": body["apiVersion"], "kind": body["kind"]}
        new = {**head, **new, "metadata": {**identity, **mapping_at(new, "metadata")}}
    return new


def merge(original: JsonValue, patch: JsonValue, shape: Shape, path: str = "") -> JsonValue:
    """A new value. Neither argument is changed."""
    if isinstance(patch, dict):
        return _merge_mapping(original if isinstance(original, dict) else {}, patch, shape, path)
    if isinstance(patch, list):
        return _merge_list(original if isinstance(original, list) else [], patch, shape, path)
    return patch


def directive(value: JsonValue, path: str = "") -> str:
    name = value.get("$patch", "merge") if isinstance(value, dict) else "merge"
    if name not in ("merge", "replace", "delete"):
        raise EditError(f"$patch at {path or '/'} must be delete, replace or merge")
    return str(name)


def _merge_mapping(original: JsonObject, patch: JsonObject, shape: Shape, path: str) -> JsonValue:
    result = {} if shape.replace or directive(patch, path) == "replace" else dict(original)
    for key, value in patch.items():
        if key == "$retainKeys" and isinstance(value, list):
            result = {name: item for name, item in result.items() if name in value}
        elif key.startswith(_DELETE_FROM) and isinstance(value, list):
            if isinstance(items := result.get(name := key.removeprefix(_DELETE_FROM)), list):
                result[name] = [item for item in items if item not in value]
        elif key.startswith("$setElementOrder/"):
            raise EditError(f"$setElementOrder at {path} is not supported; list the items in order")
        elif value is None or directive(value, f"{path}/{key}") == "delete":
            result.pop(key, None)
        elif key != "$patch":
            result[key] = merge(result.get(key), value, shape.child(key), f"{path}/{key}")
    return result


def _merge_list(
    original: list[JsonValue], patch: list[JsonValue], shape: Shape, path: str
) -> list[JsonValue]:
    items = [item for item in patch if item not in ({"$patch": "replace"}, {"$patch": "merge"})]
    if {"$patch": "delete"} in items:
        return []
    if shape.keys is None:
        if any(directive(item, path) == "delete" for item in items):
            raise EditError(
                f"{path} has no merge key to delete by; give the whole list, or a JSON patch"
            )
        return [_without_directives(item, path) for item in items]
    result = [] if {"$patch": "replace"} in patch else list(original)
    existing, deleted = len(result), set()
    named: list[int] = []  # indexes into `result`, in the patch's order
    for item in items:
        matches = [i for i in _matches(result, item, shape, path) if i not in deleted]
        if directive(item, path) == "delete":
            deleted.update(matches)
            continue
        if not matches:
            matches = [len(result)]
            result.append(None)
        result[matches[0]] = merge(result[matches[0]], item, shape, f"{path}/{matches[0]}")
        named += [] if matches[0] in named else matches[:1]
    others = [index for index in range(existing) if index not in named]
    return [result[index] for index in _interleave(others, named, existing) if index not in deleted]


def _without_directives(item: JsonValue, path: str) -> JsonValue:
    return merge(None, item, UNKNOWN, path) if isinstance(item, dict) and "$patch" in item else item


def _matches(items: list[JsonValue], wanted: JsonValue, shape: Shape, path: str) -> list[int]:
    if not shape.keys:
        return [index for index, item in enumerate(items) if same(item, wanted)]
    for key in shape.keys:
        if not isinstance(wanted, dict) or (key not in wanted and key not in shape.defaults):
            raise EditError(f"an item of {path} lacks its merge key {key!r}")

    def agreeing(keys: list[str]) -> list[int]:
        return [
            index
            for index, item in enumerate(items)
            if isinstance(item, dict)
            and all(
                item.get(k, shape.defaults.get(k)) == wanted.get(k, shape.defaults.get(k))
                for k in keys
            )
        ]

    # A port without a protocol means the TCP one, or else the only one of that number.
    loose = agreeing([key for key in shape.keys if key in wanted])
    return agreeing(list(shape.keys)) or (
        loose if len(loose) == 1 and wanted.keys() & set(shape.keys) else []
    )


def _interleave(others: list[int], named: list[int], existing: int) -> list[int]:
    """kubectl's order: an item outside the patch precedes one in it only if it did before."""
    order, waiting = [], others[::-1]
    for index in named:
        while waiting and waiting[-1] < index < existing:
            order.append(waiting.pop())
        order.append(index)
    return order + waiting[::-1]
