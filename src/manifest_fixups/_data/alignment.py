"""Decides which old item of a list each new item continues."""

from __future__ import annotations

from collections.abc import Callable, Hashable

from manifest_fixups._data.values import JsonValue


def align(old: list[JsonValue], new: list[JsonValue]) -> list[int | None]:
    """For each new item, the index of an equal old one, or one of that name, or in that place."""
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
