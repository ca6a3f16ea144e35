"""Where two versions of an object differ, once the server has read them."""

from collections.abc import Iterator

from manifest_fixups._data import JsonObject, JsonPath, JsonValue, dig, same
from manifest_fixups.kube._api import parse_quantity
from manifest_fixups.kube._schema import Schema, nearest_schema
from manifest_fixups.kube._validate.updates.server_defaults import is_default


def differences(old: JsonObject, new: JsonObject, start: JsonPath) -> Iterator[JsonPath]:
    """The paths at or below `start`. A default, and another spelling of an amount, are none."""

    def walk(was: JsonValue, now: JsonValue, path: JsonPath, schema: Schema) -> Iterator[JsonPath]:
        if same(was, now):
            return
        if was is None or now is None:
            value, body = (now, new) if was is None else (was, old)
            if not _means_nothing(body, path, value, schema):
                yield path
        elif isinstance(was, dict) and isinstance(now, dict):
            for key in {**was, **now}:
                yield from walk(was.get(key), now.get(key), (*path, key), schema.child(key))
        elif isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
            for index, pair in enumerate(zip(was, now, strict=True)):
                yield from walk(pair[0], pair[1], (*path, index), schema.items)
        elif schema.type != "quantity" or parse_quantity(was) != parse_quantity(now):
            yield path

    return walk(dig(old, start), dig(new, start), start, nearest_schema(new).at(start))


def _means_nothing(body: JsonObject, path: JsonPath, value: JsonValue, schema: Schema) -> bool:
    is_an_empty_map = value == {} and "additionalProperties" in schema.keywords
    is_unknown = schema.is_built_in and not schema.exists
    return value == [] or is_an_empty_map or is_unknown or is_default(body, path, value)
