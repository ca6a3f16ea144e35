"""Walks plain data by path."""

from collections.abc import Iterator, Sequence

from manifest_fixups._data.values import JsonObject, JsonPath, JsonValue
from manifest_fixups._errors import ConfigError


def values_at(
    value: JsonValue, pattern: Sequence[str], start: JsonPath = ()
) -> Iterator[tuple[JsonPath, JsonValue]]:
    """Each path in `value` that fits `pattern`, with what is there. Paths begin with `start`.

    In the pattern, "*" stands for every item of a list, and a number for one of them.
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


def strings_in(value: JsonValue, start: JsonPath = ()) -> Iterator[tuple[JsonPath, str]]:
    """Every string in `value` that is no key, with its path. Paths begin with `start`."""
    if isinstance(value, str):
        yield start, value
    elif isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from strings_in(item, (*start, key))


def mappings_at(value: JsonValue, pattern: Sequence[str]) -> Iterator[JsonObject]:
    """The mappings in `value` at `pattern`, in which "*" stands for every item of a list."""
    return (found for _, found in values_at(value, pattern) if isinstance(found, dict))


def mapping_at(value: JsonValue, *keys: str) -> JsonObject:
    """The mapping in `value` below `keys`, or an empty one where there is none."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def pointer(path: Sequence[str | int]) -> str:
    """`path` as a JSON Pointer, such as "/spec/ports/0"."""
    from jsonpointer import JsonPointer

    return str(JsonPointer.from_parts(path).path)


def pointer_steps(text: str) -> list[str]:
    """The keys of the JSON Pointer `text`. Raises ConfigError if it is none."""
    from jsonpointer import JsonPointer, JsonPointerException

    try:
        if steps := JsonPointer(text).parts:
            return list(steps)
    except JsonPointerException:
        pass
    raise ConfigError(f"{text!r} is no JSON Pointer such as /spec/image; '~' is written ~0")
