"""Where two versions of an object differ."""

from collections.abc import Iterator

from manifest_fixups._data import JsonPath, JsonValue, same


def differences(old: JsonValue, new: JsonValue, path: JsonPath) -> Iterator[JsonPath]:
    """The paths of the differences between the two values, which stand at `path`."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from differences(old.get(key), new.get(key), (*path, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (was, now) in enumerate(zip(old, new, strict=True)):
            yield from differences(was, now, (*path, index))
    elif not same(old, new):
        yield path
