"""Finds the line of a field."""

from functools import lru_cache

from manifest_fixups._data import JsonPath
from manifest_fixups._yaml.writing.layout import Layout, Node


def line_of(text: str, path: JsonPath) -> int:
    """Counts from 1. For a field that is missing, it is the line of what should hold it."""
    node = found = _layout(text).root
    for step in path:
        if (child := _children(node.layout, node.index).get(step)) is None:
            break
        found, node = child
    return int(found.event.start_mark.line) + 1


# Findings come object by object, so one layout at a time is enough.
_layout = lru_cache(maxsize=1)(Layout)


@lru_cache(maxsize=16)
def _children(layout: Layout, index: int) -> dict[object, tuple[Node, Node]]:
    node = Node(layout, index)
    if node.is_list:
        return {position: (item, item) for position, item in enumerate(node.children())}
    entries = node.entries() if node.is_mapping else []
    return {getattr(key.event, "value", None): (key, value) for key, value in entries}
