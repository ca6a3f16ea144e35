"""Holds an object to the table of types, as the API server's JSON decoder would."""

from collections.abc import Callable

from manifest_fixups._data import JsonObject, JsonPath, JsonValue
from manifest_fixups.kube._api import is_base64, is_placeholder, is_time, parse_quantity
from manifest_fixups.kube._schema import named_type
from manifest_fixups.kube._validate.problem import Problem, unknown_field, wrong_type


def _is_integer(value: JsonValue, bits: int) -> bool:
    return type(value) is int and -(1 << bits - 1) <= value < 1 << bits - 1


_SCALARS: dict[str, tuple[Callable[[JsonValue], bool], str]] = {
    "any": (lambda _: True, ""),
    "string": (lambda value: type(value) is str, "a string"),
    "boolean": (lambda value: type(value) is bool, "true or false"),
    "int32": (lambda value: _is_integer(value, 32), "an integer of 32 bits"),
    "int64": (lambda value: _is_integer(value, 64), "an integer of 64 bits"),
    "double": (lambda value: type(value) in (int, float), "a number"),
    "int-or-string": (lambda v: type(v) is str or _is_integer(v, 32), "an integer or a string"),
    "quantity": (lambda v: parse_quantity(v) is not None, "a quantity such as 500m or 2Gi"),
    "byte": (lambda value: type(value) is str and is_base64(value), "a string of base64"),
    "time": (lambda v: type(v) is str and is_time(v), "a time such as 2030-01-31T12:00:00Z"),
}


def check_shape(value: JsonValue, shape: JsonValue, path: JsonPath, found: list[Problem]) -> None:
    """Adds to `found`. Go reads null as the zero value of any type."""
    if value is None:
        return
    if type(shape) is not str:
        _check_collection(value, shape, path, found)
    elif shape in _SCALARS:
        fits, words = _SCALARS[shape]
        if not (fits(value) or is_placeholder(value)):
            found.append(wrong_type(path, words, value))
    elif type(value) is dict:
        _check_fields(value, named_type(shape), path, found)
    elif not is_placeholder(value):
        found.append(wrong_type(path, "a mapping", value))


def _check_fields(value: JsonObject, own: JsonObject, path: JsonPath, found: list[Problem]) -> None:
    fields = own["fields"]
    for key, item in value.items():
        if (shape := fields.get(key)) is None:
            found.append(unknown_field((*path, key), fields))
        elif shape != "string" or type(item) is not str:
            check_shape(item, shape, (*path, key), found)
    for key in own.get("required", ()):
        if value.get(key) in (None, ""):
            found.append(Problem((*path, key), "is required"))


def _check_collection(
    value: JsonValue, shape: JsonObject, path: JsonPath, found: list[Problem]
) -> None:
    if "enum" in shape:
        check_shape(value, "string", path, found)
        # The server gives an empty string its default.
        if type(value) is str and value not in ("", *shape["enum"]) and not is_placeholder(value):
            found.append(Problem(path, f"must be one of {', '.join(filter(None, shape['enum']))}"))
    elif "map" in shape and type(value) is dict:
        for key, item in value.items():
            if shape["map"] != "string" or type(item) is not str:
                check_shape(item, shape["map"], (*path, key), found)
    elif "list" in shape and type(value) is list:
        for index, item in enumerate(value):
            check_shape(item, shape["list"], (*path, index), found)
        if "keys" in shape and len(value) > 1:
            _check_repeats(value, shape["keys"], path, found)
    elif not is_placeholder(value):
        found.append(wrong_type(path, "a list" if "list" in shape else "a mapping", value))


def _check_repeats(
    items: list[JsonValue], keys: list[str], path: JsonPath, found: list[Problem]
) -> None:
    seen = set()
    for index, item in enumerate(items):
        if keys and type(item) is dict:
            item = [item.get(key) or ("TCP" if key == "protocol" else None) for key in keys]
        if (identity := repr(item)) in seen:
            words = f"has the same {' and '.join(keys) or 'value'} as an earlier item"
            found.append(Problem((*path, index), words, "repeated"))
        seen.add(identity)
