"""Where a document's nodes stand in its text."""

from __future__ import annotations

import re
from functools import cached_property

from yaml.events import (
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)

from manifest_fixups._yaml.emit import Style
from manifest_fixups._yaml.parser import open_events
from manifest_fixups._yaml.reader import Reader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from manifest_fixups._yaml.parser import Event

_OPENERS = (MappingStartEvent, SequenceStartEvent)
_CLOSERS = (MappingEndEvent, SequenceEndEvent)
_BEFORE_INDICATOR = re.compile(r"(?:\s|#.*|[&!]\S*)*")


class Layout:
    """A valid document's value, and its events to find each node by."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.events = list(iter(open_events(text), None))
        self.reader = Reader(text, iter(self.events).__next__)
        self.value = self.reader.document()

    @cached_property
    def closers(self) -> dict[int, int]:
        """From the index of each event that opens a node to that of the one that closes it."""
        closers, open_nodes = {}, []
        for index, kind in enumerate(map(type, self.events)):
            if kind is ScalarEvent:
                continue
            if kind in _OPENERS:
                open_nodes.append(index)
            elif kind in _CLOSERS:
                closers[open_nodes.pop()] = index
        return closers

    @property
    def root(self) -> Node:
        return Node(self, 2)  # after the starts of the stream and of the document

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
        """Where the next ':' or '-' stands, past blanks, comments, anchors and tags."""
        skipped = _BEFORE_INDICATOR.match(self.text, position)
        return skipped.end() if skipped else position

    def style(self) -> Style:
        """The indentation of the first nested mapping and list, for new nodes to follow."""
        events = self.events
        if events[2].flow_style:
            return Style(json=getattr(events[3], "style", None) == '"')
        steps: dict[type, int] = {}
        for index in self.closers:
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
        """Just past the node's last character; a parser's own end takes in the next comment."""
        if self.is_block:
            return self.children()[-1].end
        layout, index = self.layout, self.layout.closers.get(self.index, self.index)
        end: int = layout.events[index].end_mark.index
        if end == self.start and layout.starts_line(end):  # the missing value of `? key`
            return Node(layout, index - 1).end
        if self.scalar_style in ("|", ">"):
            if self.event.value[-2:] in ("\n", "\n\n"):  # its trailing blank lines are content
                return end - 1
            while layout.text[end - 1] == "\n":
                end -= 1
        return end

    @property
    def next_token(self) -> int:
        following = self.layout.closers.get(self.index, self.index) + 1
        return int(self.layout.events[following].start_mark.index)

    def children(self) -> list[Node]:
        """A list's items, or a mapping's keys and values in turn."""
        closers = self.layout.closers
        nodes, index = [], self.index + 1
        while index < closers[self.index]:
            nodes.append(Node(self.layout, index))
            index = closers.get(index, index) + 1
        return nodes

    def entries(self) -> list[tuple[Node, Node]]:
        nodes = self.children()
        return list(zip(nodes[::2], nodes[1::2], strict=True))

    def dashes(self) -> list[int]:
        """Where the dash of each item of a block list stands."""
        after = [self.start, *(item.end for item in self.children()[:-1])]
        return [self.layout.indicator(position) for position in after]
