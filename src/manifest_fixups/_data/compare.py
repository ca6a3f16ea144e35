"""Finds where two values differ."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from manifest_fixups._data.alignment import align
from manifest_fixups._data.paths import pointer
from manifest_fixups._data.values import JsonPath, JsonValue, same


class _Absent:
    def __repr__(self) -> str:
        return "<absent>"


ABSENT: Any = _Absent()


@dataclass(frozen=True)
class Difference:
    path: str
    old: JsonValue
    new: JsonValue


def differences(old: JsonValue, new: JsonValue, path: JsonPath = ()) -> Iterator[Difference]:
    """The smallest parts that differ. A list item has its new index, or its old one if it went."""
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
