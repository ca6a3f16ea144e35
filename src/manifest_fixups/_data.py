"""Plain data: the dicts, lists and scalars of JSON, and how to walk and compare them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from manifest_fixups._errors import ConfigError

# The shape of an object is known only at run time. A recursive union would make every caller
# narrow each step of body["spec"]["replicas"], so the type checker lets a JsonValue be anything.
JsonValue: TypeAlias = Any
JsonObject: TypeAlias = dict[str, JsonValue]
JsonPath: TypeAlias = tuple[str | int, ...]

_COLLECTIONS = frozenset((dict, list))


def same(one: JsonValue, other: JsonValue) -> bool:
    """Say whether `one` and `other` are equal in JSON. Unlike `==`, this tells 1 from true."""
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
    """Return a deep copy. It shares the scalars, which makes a later comparison quick."""
    if type(value) is dict:
        value = value.copy()
        for key, item in value.items():
            if type(item) in _COLLECTIONS:
                value[key] = copy(item)
    elif type(value) is list:
        value = list(map(copy, value))
    return value


def dig(value: JsonValue, path: Iterable[str | int]) -> JsonValue:
    """Return the value at a path of keys and indexes, or None."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and -len(value) <= step < len(value):
            value = value[step]
        else:
            return _nothing_in(value)
    return value


def _nothing_in(value: JsonValue) -> Any:
    """Return None, unless the caller has passed an object in place of its data."""
    if value is not None and hasattr(value, "group_kind"):
        raise TypeError("this takes plain data, as resource.read() gives, and no Resource")


def merged(under: JsonObject, over: JsonObject) -> JsonObject:
    """Return one mapping laid `over` another at every depth. A null is a value like any other."""
    result = type(under)(under)
    for key, value in over.items():
        are_mappings = isinstance(value, dict) and isinstance(result.get(key), dict)
        result[key] = merged(result[key], value) if are_mappings else value
    return result


def merge_patched(value: JsonValue, patch: JsonValue) -> JsonValue:
    """Return the result of a JSON merge patch, in which a null removes and a list replaces."""
    if not isinstance(patch, dict):
        return patch
    result = dict(value) if isinstance(value, dict) else {}
    for key, change in patch.items():
        if change is None:
            result.pop(key, None)
        else:
            result[key] = merge_patched(result.get(key), change)
    return result


def values_at(
    value: JsonValue, pattern: Sequence[str], start: JsonPath = ()
) -> Iterator[tuple[JsonPath, JsonValue]]:
    """Yield each path in `value` that fits `pattern`, with what is there. Paths begin with `start`.

    In the pattern, "*" means every item of a list, and a number for one of them.
    """
    if not pattern:
        yield start, value
    elif isinstance(value, dict) and pattern[0] in value:
        yield from values_at(value[pattern[0]], pattern[1:], (*start, pattern[0]))
    elif isinstance(value, list) and pattern[0] == "*":
        for index, item in enumerate(value):
            yield from values_at(item, pattern[1:], (*start, index))
    elif isinstance(value, list) and pattern[0].isdecimal() and int(pattern[0]) < len(value):
        yield from values_at(value[int(pattern[0])], pattern[1:], (*start, int(pattern[0])))
    else:
        _nothing_in(value)


def strings_in(value: JsonValue, start: JsonPath = ()) -> Iterator[tuple[JsonPath, str]]:
    """Yield each string in `value` that is no key, with its path, which begins with `start`."""
    if isinstance(value, str):
        yield start, value
    elif isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from strings_in(item, (*start, key))


def mappings_at(value: JsonValue, pattern: Sequence[str]) -> Iterator[JsonObject]:
    """Yield the mappings in `value` at `pattern`, in which "*" means every item of a list."""
    return (found for _, found in values_at(value, pattern) if isinstance(found, dict))


def mapping_at(value: JsonValue, *keys: str) -> JsonObject:
    """Return the mapping in `value` below `keys`, or an empty one where there is none."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else _nothing_in(value)
    return value if isinstance(value, dict) else _nothing_in(value) or {}


def pointer(path: Sequence[str | int]) -> str:
    """Return `path` as a JSON Pointer, such as "/spec/ports/0"."""
    from jsonpointer import JsonPointer

    return str(JsonPointer.from_parts(path).path)


def pointer_steps(text: str) -> list[str]:
    """Return the keys of the JSON Pointer `text`. Raises ConfigError if it is none."""
    from jsonpointer import JsonPointer, JsonPointerException

    try:
        if steps := JsonPointer(text).parts:
            return list(steps)
    except JsonPointerException:
        pass
    raise ConfigError(f"{text!r} is no JSON Pointer such as /spec/image; '~' is written ~0")


class _Absent:
    def __repr__(self) -> str:
        return "<absent>"


ABSENT: Any = _Absent()


class Difference(NamedTuple):
    path: str
    old: JsonValue
    new: JsonValue


def differences(old: JsonValue, new: JsonValue, path: JsonPath = ()) -> Iterator[Difference]:
    """Yield the smallest parts that differ between two values.

    A list item has its new index, or its old one if it was removed.
    """
    if same(old, new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from differences(old.get(key, ABSENT), new.get(key, ABSENT), (*path, key))
    elif isinstance(old, list) and isinstance(new, list):
        sources = align(old, new)
        kept = [source for source in sources if source is not None]
        if kept != sorted(kept):
            yield Difference(pointer(path), old, new)
            return
        for index in sorted(set(range(len(old))).difference(kept)):
            yield Difference(pointer((*path, index)), old[index], ABSENT)
        for index, source in enumerate(sources):
            was = ABSENT if source is None else old[source]
            yield from differences(was, new[index], (*path, index))
    else:
        yield Difference(pointer(path), old, new)


def align(old: list[JsonValue], new: list[JsonValue]) -> list[int | None]:
    """Return, for each new item, the index of the old item that it continues, or None.

    That is an equal item, or else one of the same name, or else the one in its place.
    """
    sources: list[int | None] = [None] * len(new)
    unclaimed = dict.fromkeys(range(len(old)))

    def claim(new_index: int, old_index: int) -> None:
        sources[new_index] = old_index
        del unclaimed[old_index]

    def pair_by(identify: Callable[[JsonValue], Hashable]) -> None:
        waiting: dict[Hashable, list[int]] = {}
        for index in reversed(unclaimed):
            waiting.setdefault(identify(old[index]), []).append(index)
        waiting.pop(None, None)
        for index, item in enumerate(new):
            if sources[index] is None and (candidates := waiting.get(identify(item))):
                claim(index, candidates.pop())

    if len(old) == len(new):
        for index, item in enumerate(new):
            if item == old[index]:
                claim(index, index)
    if len(unclaimed) > 1 or len(old) != len(new):
        pair_by(repr)
        pair_by(_name)
    previous = -1
    for index, source in enumerate(sources):
        if source is None and previous + 1 in unclaimed:
            claim(index, source := previous + 1)
        if source is not None:
            previous = source
    return sources


def _name(item: JsonValue) -> str | None:
    name = item.get("name") if isinstance(item, dict) else None
    return name if isinstance(name, str) else None
