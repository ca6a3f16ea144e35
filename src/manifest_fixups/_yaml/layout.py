"""Where a document's nodes stand in its text."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate

from yaml.events import MappingEndEvent, MappingStartEvent, SequenceEndEvent, SequenceStartEvent

from manifest_fixups._data import JsonPath
from manifest_fixups._yaml.emit import Style
from manifest_fixups._yaml.parser import Event, open_events
from manifest_fixups._yaml.reader import Reader

_OPENERS = (MappingStartEvent, SequenceStartEvent)
_CLOSERS = (MappingEndEvent, SequenceEndEvent)
_DEPTH_STEPS = defaultdict(int, dict.fromkeys(_OPENERS, 1) | dict.fromkeys(_CLOSERS, -1))
_BEFORE_INDICATOR = re.compile(r"\s*(?:(?:#.*|[&!]\S*)\s*)*")


class Layout:
    """A valid document's value, and its events to find each node by."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.events = list(iter(open_events(text), None))
        self.reader = Reader(text, self.events[::-1].pop)
        self.value = self.reader.document()
        # This is the depth after each event. The reader refuses any that a byte cannot hold.
        self._depths = bytes(accumulate([_DEPTH_STEPS[type(event)] for event in self.events]))

    def last_event(self, first: int) -> int:
        """Return the index of a node's last event, given that of its first."""
        return self._depths.index(self._depths[first - 1], first)

    @property
    def root(self) -> Node:
        return Node(self, 2)  # The first two events start the stream and the document.

    def line_start(self, position: int) -> int:
        return self.text.rfind("\n", 0, position) + 1

    def line_end(self, position: int) -> int:
        end = self.text.find("\n", position)
        return end if end >= 0 else len(self.text)

    def column(self, position: int) -> int:
        return position - self.line_start(position)

    def starts_line(self, position: int) -> bool:
        return not self.text[self.line_start(position) : position].strip(" ")

    def indicator(self, position: int) -> int:
        """Return the position of the next ':' or '-', past blanks, comments, anchors and tags."""
        skipped = _BEFORE_INDICATOR.match(self.text, position)
        return skipped.end() if skipped else position

    def style(self) -> Style:
        """Return the indentation of the first nested mapping and list, for new nodes to copy."""
        events = self.events
        if events[2].flow_style:
            return Style(json=getattr(events[3], "style", None) == '"')
        steps: dict[type, int] = {}
        for last in (index for index, event in enumerate(events) if type(event) in _CLOSERS):
            index = self._depths.rindex(self._depths[last], 0, last) + 1
            event, key = events[index], events[index - 1]
            if type(event) in steps or event.flow_style or not hasattr(key, "value"):
                continue
            if self.text.startswith(":", key.end_mark.index):
                first = self.indicator(event.start_mark.index)
                steps[type(event)] = self.column(first) - key.start_mark.column
            if len(steps) == len(_OPENERS):
                break
        indent = steps.get(MappingStartEvent, events[2].end_mark.column)
        offset = steps.get(SequenceStartEvent, 0)
        return Style(indent if 2 <= indent <= 8 else 2, offset if 0 <= offset <= 8 else 0)


class Node:
    """One scalar, alias, mapping or list of a layout."""

    __slots__ = ("event", "index", "layout")

    def __init__(self, layout: Layout, index: int) -> None:
        self.layout = layout
        self.index = index
        self.event: Event = layout.events[index]

    @property
    def is_mapping(self) -> bool:
        return type(self.event) is MappingStartEvent

    @property
    def is_list(self) -> bool:
        return type(self.event) is SequenceStartEvent

    @property
    def is_block(self) -> bool:
        return type(self.event) in _OPENERS and not self.event.flow_style

    @property
    def scalar_style(self) -> str:
        return getattr(self.event, "style", None) or ""

    @property
    def start(self) -> int:
        return int(self.event.start_mark.index)

    @property
    def end(self) -> int:
        """The offset past the node's last character. The parser's includes the next comment."""
        if self.is_block:
            return Node(self.layout, self._child_indexes()[-1]).end
        layout, index = self.layout, self.layout.last_event(self.index)
        end: int = layout.events[index].end_mark.index
        if end == self.start and layout.text[end - 1] not in ":-":
            # The parser puts the missing value of a `? key` at the next token.
            key = Node(layout, index - 1)
            if hasattr(key.event, "value") and not layout.text.startswith(
                ":", layout.indicator(key.end)
            ):
                return key.end
        if self.scalar_style in ("|", ">"):
            if self.event.value[-2:] in ("\n", "\n\n"):  # Its last blank lines are content.
                return end - 1
            while layout.text[end - 1] == "\n":
                end -= 1
        return end

    @property
    def next_token(self) -> int:
        following = self.layout.last_event(self.index) + 1
        return int(self.layout.events[following].start_mark.index)

    def children(self) -> list[Node]:
        """Return a list's items, or a mapping's keys and values alternately."""
        return [Node(self.layout, index) for index in self._child_indexes()]

    def entries_at(self, positions: Iterable[int]) -> list[tuple[Node, Node]]:
        """Return the entries at these `positions`, without making nodes for the others."""
        layout, indexes = self.layout, self._child_indexes()
        return [(Node(layout, indexes[2 * n]), Node(layout, indexes[2 * n + 1])) for n in positions]

    def entries(self) -> list[tuple[Node, Node]]:
        nodes = self.children()
        return list(zip(nodes[::2], nodes[1::2], strict=True))

    def entry_starts(self, entries: list[tuple[Node, Node]]) -> list[int]:
        """Return where each of a mapping's `entries` starts: at its key, or at its "?"."""
        layout, starts, position = self.layout, [], self.start
        for key, value in entries:
            first = layout.indicator(position)
            if not self.is_block and layout.text[first] in "{,":
                first = layout.indicator(first + 1)
            starts.append(first if first < key.start and layout.text[first] == "?" else key.start)
            position = value.end
        return starts

    def item_start(self, items: list[Node], position: int) -> int:
        """Return where one of a list's `children` starts: in block style, at its dash."""
        if not self.is_block:
            return items[position].start
        return self.layout.indicator(items[position - 1].end if position else self.start)

    def _child_indexes(self) -> list[int]:
        last_event = self.layout.last_event
        indexes, index, end = [], self.index + 1, last_event(self.index)
        while index < end:
            indexes.append(index)
            index = last_event(index) + 1
        return indexes


def line_of(text: str, path: JsonPath) -> int:
    """Return the line of a field, counted from 1. For a missing one it is that of its parent."""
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
