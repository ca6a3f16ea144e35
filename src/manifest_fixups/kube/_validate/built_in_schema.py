"""Holds an object to the table of types, as the API server's JSON decoder would."""

import re
from collections.abc import Callable

from manifest_fixups._data import JsonObject, JsonPath, JsonValue
from manifest_fixups.kube._api.formats import is_base64, is_time
from manifest_fixups.kube._api.names import is_placeholder
from manifest_fixups.kube._api.quantities import parse_quantity
from manifest_fixups.kube._schema.schema import Schema
from manifest_fixups.kube._validate.field import Problem, repeated_items, unknown_field, wrong_type


def _is_integer(value: JsonValue, bits: int) -> bool:
    return type(value) is int and -(1 << bits - 1) <= value < 1 << bits - 1


_TYPES: dict[str, tuple[Callable[[JsonValue], bool], str]] = {
    "any": (lambda _: True, ""),
    "object": (lambda value: type(value) is dict, "a mapping"),
    "array": (lambda value: type(value) is list, "a list"),
    "string": (lambda value: type(value) is str, "a string"),
    "boolean": (lambda value: type(value) is bool, "true or false"),
    "int32": (lambda value: _is_integer(value, 32), "an integer of 32 bits"),
    "int64": (lambda value: _is_integer(value, 64), "an integer of 64 bits"),
    "double": (lambda value: type(value) in (int, float), "a number"),
    "int-or-string": (lambda v: type(v) is str or _is_integer(v, 32), "an integer or a string"),
    "quantity": (lambda v: parse_quantity(v) is not None, "a quantity such as 500m or 2Gi"),
    "byte": (lambda value: type(value) is str and is_base64(value), "a string of base64"),
    "microtime": (
        lambda v: type(v) is str and is_time(v) and bool(re.search(r"[.,][0-9]{6}[Z+-]", v)),
        "a time such as 2030-01-31T12:00:00.000000Z",
    ),
    "time": (lambda v: type(v) is str and is_time(v), "a time such as 2030-01-31T12:00:00Z"),
}


def check_shape(value: JsonValue, schema: Schema, path: JsonPath, found: list[Problem]) -> None:
    """Check a value against its schema as Go decodes it, and add each problem to `found`."""
    if value is None or is_placeholder(value):
        return
    fits, words = _TYPES[schema.type]
    if not fits(value):
        found.append(wrong_type(path, words, value))
    elif schema.type == "object":
        _check_fields(value, schema, path, found)
    elif schema.type == "array":
        for index, item in enumerate(value):
            check_shape(item, schema.items, (*path, index), found)
        if schema.unique_keys is not None and len(value) > 1:
            found += repeated_items(value, schema, path, "repeated")
    # The server gives an empty string its default.
    elif "enum" in schema.keywords and value not in ("", *schema.keywords["enum"]):
        choices = ", ".join(filter(None, schema.keywords["enum"]))
        found.append(Problem(path, f"must be one of {choices}"))


def _check_fields(value: JsonObject, schema: Schema, path: JsonPath, found: list[Problem]) -> None:
    for key, gate in schema.keywords.get("dropped", {}).items():
        # Without its gate, procMount keeps the value Default.
        if value.get(key) not in (None, [], "Default"):
            words = f"is dropped unless the feature gate {gate} is on"
            found.append(Problem((*path, key), words, "dropped"))
    for key, item in value.items():
        # Most fields are strings, and need no further look.
        if type(item) is str and schema.properties.get(key) == "string":
            continue
        child = schema.child(key)
        if child.exists:
            check_shape(item, child, (*path, key), found)
        elif releases := schema.keywords.get("absent", {}).get(key):
            words = f"is a field only {releases}, so the server refuses or drops it"
            found.append(Problem((*path, key), words, "unknown"))
        else:
            found.append(unknown_field((*path, key), schema.properties))
    for key in schema.keywords.get("required", ()):
        if value.get(key) in (None, ""):
            found.append(Problem((*path, key), "is required"))
