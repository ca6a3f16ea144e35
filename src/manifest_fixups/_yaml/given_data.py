"""Turns the data that callers hand in into plain JSON data, or refuses it."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum
from operator import is_

from manifest_fixups._data import JsonPath, JsonValue
from manifest_fixups._errors import EditError
from manifest_fixups._yaml.parser import MAX_DEPTH
from manifest_fixups._yaml.scalars import json_number


def plain_change(old: JsonValue, new: JsonValue, path: JsonPath = ()) -> JsonValue:
    """Return `plain(new)`, sharing with `old` every part that is unchanged."""
    kind = type(old)
    if kind is not type(new):
        return plain(new, path)
    if kind is list and len(old) == len(new):
        items = [
            before if before is item else plain_change(before, item, (*path, index))
            for index, (before, item) in enumerate(zip(old, new, strict=True))
        ]
        return old if all(map(is_, old, items)) else items
    if kind is not dict:
        return old if kind is not list and old == new else plain(new, path)
    result, is_untouched = {}, list(old) == list(new)
    for key, item in new.items():
        if type(key) is not str or key not in old:
            result.update(plain({key: item}, path))
            is_untouched = False
        elif (before := old[key]) is item:
            result[key] = before
        else:
            result[key] = after = plain_change(before, item, (*path, key))
            is_untouched = is_untouched and after is before
    return old if is_untouched else result


def plain(value: JsonValue, path: JsonPath = ()) -> JsonValue:
    """Return a caller's data as Kubernetes would read it back, or raise EditError."""
    if type(value) is str:
        if not value.isascii() and value.encode(errors="ignore").decode() != value:
            raise _unfit(path, "is not valid Unicode")
        return value
    if value is None or type(value) is bool:
        return value
    if len(path) > MAX_DEPTH:
        raise _unfit(path[:5], f"contains itself, or is nested deeper than {MAX_DEPTH} levels")
    if isinstance(value, (dict, Mapping)):
        result = {}
        for key, item in value.items():
            if not (type(key) is str and key.isascii()):
                key = plain(key, path)
                if type(key) is not str:
                    raise _unfit(path, "has a key that is not a string")
            ordinary = type(item) is str and item.isascii()
            result[key] = item if ordinary else plain(item, (*path, key))
        return result
    if isinstance(value, (list, tuple)):
        items = []
        for index, item in enumerate(value):
            items.append(plain(item, (*path, index)))
        return items
    if isinstance(value, Enum):
        return plain(value.value, path)
    if isinstance(value, str):
        return plain(str.__str__(value), path)
    if isinstance(value, (int, float)):
        try:
            return json_number(int(value) if isinstance(value, int) else value)
        except ValueError:
            raise _unfit(path, "is not a finite number") from None
    raise _unfit(path, f"is a {type(value).__name__}; use dict, list, str, a number, bool or None")


def _unfit(path: JsonPath, problem: str) -> EditError:
    return EditError(f"the value at /{'/'.join(map(str, path))} {problem}")
