"""Plain data: the dicts, lists and scalars of JSON."""

from collections.abc import Iterable
from typing import Any, TypeAlias

# The shape of an object is known only at run time. A recursive union would make every caller
# narrow each step of body["spec"]["replicas"], so the type checker lets a JsonValue be anything.
JsonValue: TypeAlias = Any
JsonObject: TypeAlias = dict[str, JsonValue]
JsonPath: TypeAlias = tuple[str | int, ...]

_COLLECTIONS = frozenset((dict, list))


def same(one: JsonValue, other: JsonValue) -> bool:
    """Whether `one` and `other` are equal in JSON. Unlike `==`, this tells 1 from true."""
    return one is other or (bool(one == other) and _same_types(one, other))


def _same_types(one: JsonValue, other: JsonValue) -> bool:
    if type(one) is dict:
        for key, value in one.items():
            if (
                type(value) is not str
                and value is not other[key]
                and not _same_types(value, other[key])
            ):
                return False
        return True
    if type(one) is list:
        return all(map(_same_types, one, other))
    return (type(one) is bool) == (type(other) is bool)


def copy(value: JsonValue) -> JsonValue:
    """A deep copy. It shares the scalars, which makes a later comparison quick."""
    if type(value) is dict:
        value = value.copy()
        for key, item in value.items():
            if type(item) in _COLLECTIONS:
                value[key] = copy(item)
    elif type(value) is list:
        value = list(map(copy, value))
    return value


def dig(value: JsonValue, path: Iterable[str | int]) -> JsonValue:
    """The value at a path of keys and indexes, or None."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and -len(value) <= step < len(value):
            value = value[step]
        else:
            return None
    return value


def merge_patched(value: JsonValue, patch: JsonValue) -> JsonValue:
    """The result of a JSON merge patch, in which a null removes and a list replaces."""
    if not isinstance(patch, dict):
        return patch
    result = dict(value) if isinstance(value, dict) else {}
    for key, change in patch.items():
        if change is None:
            result.pop(key, None)
        else:
            result[key] = merge_patched(result.get(key), change)
    return result
