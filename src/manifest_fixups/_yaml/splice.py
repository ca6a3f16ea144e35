"""Plans the smallest replacements of text that give a document a new value.

A splice is a start, an end, and the text that goes between them. To set `replicas` to 3 and add
`paused`, the plan walks the old and the new value side by side, down to what differs:

    spec:                                 spec:
      replicas: 1  # one for each zone      replicas: 3  # one for each zone
      selector: {app: web}                  selector: {app: web}
                                            paused: true

It makes two splices. One replaces the "1", and the other inserts a line. Everything else is
copied, so comments and quoting stay. `rewrite` then reads the result back before it is accepted.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from contextlib import suppress
from functools import cached_property
from typing import TypeAlias

from yaml.events import AliasEvent

from manifest_fixups._data import JsonObject, JsonValue, align, same
from manifest_fixups._errors import InputError
from manifest_fixups._yaml import emit
from manifest_fixups._yaml.emit import respellings
from manifest_fixups._yaml.layout import Layout, Node
from manifest_fixups._yaml.parser import Event
from manifest_fixups._yaml.reader import read
from manifest_fixups._yaml.scalars import read_key
from manifest_fixups._yaml.searches import has_odd_line_breaks

Span: TypeAlias = tuple[int, int]
# What holds a node in block style: its key, or where its dash stands. None inside brackets.
Holder: TypeAlias = Node | int | None

_COMMENT = re.compile(r"[ \t]+#.*")


class Plan:
    """The splices for one change. A node at `rewrite_depth` is rewritten, not entered."""

    def __init__(self, layout: Layout, style: emit.Style | None, rewrite_depth: int) -> None:
        self._layout = layout
        self._given_style = style
        # For each entry that was entered: where it starts, its node, and its new value.
        self._entered: list[tuple[int, Node, JsonValue]] = []
        self._rewrite_depth = rewrite_depth
        self._splices: list[tuple[int, int, str]] = []
        self._changed_anchors: set[Event] = set()
        self._anchor_of = {alias: anchor for alias, anchor, _ in layout.reader.aliases}
        self.deepest = 0

    @cached_property
    def _style(self) -> emit.Style:
        return self._given_style or self._layout.style()

    def touched(self, result: str) -> tuple[str, JsonValue] | None:
        """Return the lines of the smallest entry that holds every splice, and their new value.

        They reach to the next token, because a new `|` string could swallow a comment below it.
        """
        layout = self._layout
        if self._anchor_of or not self._splices or has_odd_line_breaks(layout.text):
            return None
        first, last = min(s[0] for s in self._splices), max(s[1] for s in self._splices)
        for start, node, meaning in reversed(self._entered):
            end = layout.line_start(node.next_token)
            if (
                start < first
                and last <= end
                and all(map(layout.starts_line, (start, node.next_token)))
            ):
                return result[
                    layout.line_start(start) : end + len(result) - len(layout.text)
                ], meaning
        return None

    def text_for(self, new: JsonObject) -> str:
        self._change(self._layout.root, self._layout.value, new, None, 0)
        self._detach_aliases()
        text, position = self._layout.text, 0
        parts: list[str] = []
        # The sort is stable, so what is added to an inner node stays ahead of its outer sibling.
        for start, end, replacement in sorted(self._splices, key=lambda splice: splice[:2]):
            parts += (text[position:start], replacement)
            position = end
        return "".join([*parts, text[position:]])

    def _change(
        self, node: Node, old: JsonValue, new: JsonValue, holder: Holder, depth: int
    ) -> None:
        self.deepest = max(self.deepest, depth)
        if node.event.anchor:
            self._changed_anchors.add(node.event)
        if depth < self._rewrite_depth and old and new and type(old) is type(new):
            if node.is_mapping and self._change_mapping(node, old, new, depth):
                return
            if node.is_list:
                self._change_list(node, old, new, depth)
                return
        if not (depth <= self._rewrite_depth and self._respell(node, old, new, holder)):
            self._replace(node, new, holder)

    def _respell(self, node: Node, old: JsonValue, new: JsonValue, holder: Holder) -> bool:
        """Change a string of several lines in place. Returns False if that cannot be done."""
        layout = self._layout
        if type(old) is not str or type(new) is not str:
            return False
        start = layout.indicator(node.start) if node.event.anchor else node.start
        written = layout.text[start : node.end]
        if "\n" not in written or holder is None:
            return False
        column = layout.column(holder) if isinstance(holder, int) else self._column_of(holder)
        for text in respellings(written, old, new):
            with suppress(InputError):
                if read(f"{' ' * column}- {text}\n") == [new]:
                    self._splices.append((start, node.end, text))
                    return True
        return False

    def _column_of(self, key: Node) -> int:
        """Return the column of a key's entry, which for a `? key` is left of the key."""
        before = self._layout.text[self._layout.line_start(key.start) : key.start]
        if before.rstrip().endswith("?"):
            return before.rindex("?")
        colon = self._layout.indicator(key.end)
        is_below = self._layout.text.startswith(":", colon) and self._layout.starts_line(colon)
        return self._layout.column(colon) if is_below else len(before)

    def _change_mapping(self, node: Node, old: JsonValue, new: JsonValue, depth: int) -> bool:
        """Change a mapping entry by entry. Returns False if it has to be rewritten instead."""
        reader = self._layout.reader
        if not (merges := reader.merged) and not reader.duplicates and old.keys() == new.keys():
            self._change_values(node, old, new, depth)
            return True
        entries = node.entries()
        names = [None if key.event in merges else self._name(key) for key, _ in entries]
        winner: dict[str, int] = {}  # the entry that decides each key: the last one
        for index, name in enumerate(names):
            if name is not None:
                winner[name] = index
            elif new.keys() >= (brought := merges[entries[index][0].event]):
                winner.update(dict.fromkeys(brought, index))
            else:
                return False  # A key that `<<` brings can only be removed with the `<<`.
        changed = [name for name in new if name not in old or not same(old[name], new[name])]
        added = {name for name in changed if name not in old or names[winner[name]] is None}
        gone = (old.keys() - new.keys()) | added
        removed = {index for index, name in enumerate(names) if name in gone}
        if len(removed) == len(entries):
            return False
        for name in changed:
            if name not in added:
                key, value = entries[winner[name]]
                self._change(value, old[name], new[name], key if node.is_block else None, depth + 1)
        if not added and not removed:
            return True
        inserts: dict[int, list[str]] = {}
        last = max(set(range(len(entries))) - removed)
        has_merge = None in names
        after = last if has_merge else -1
        for name, value in new.items():
            if name in added:
                inserts.setdefault(after, []).append(self._entry(name, value, node.is_block))
            elif not has_merge:
                after = winner[name]
        ends = [value.end for _, value in entries]
        spans = list(zip(node.entry_starts(entries), ends, strict=True))
        self._restructure(node, spans, removed, inserts)
        return True

    def _change_values(self, node: Node, old: JsonValue, new: JsonValue, depth: int) -> None:
        """Plan the usual change to a mapping, in which the keys stay and only values differ."""
        changed = {
            position: name
            for position, (name, before) in enumerate(old.items())
            if before is not new[name] and not same(before, new[name])
        }
        block = node.is_block
        for name, (key, value) in zip(changed.values(), node.entries_at(changed), strict=True):
            if block and len(changed) == 1:
                self._entered.append((key.start, value, {name: new[name]}))
            self._change(value, old[name], new[name], key if block else None, depth + 1)

    def _change_list(self, node: Node, old: JsonValue, new: JsonValue, depth: int) -> None:
        items = node.children()

        def span(position: int) -> Span:
            return node.item_start(items, position), items[position].end

        removed, after = set(range(len(items))), -1
        inserts: dict[int, list[str]] = {}
        for value, source in zip(new, align(old, new), strict=True):
            if source is not None and source > after:
                removed.remove(after := source)
                if not same(old[source], value):
                    holder = node.item_start(items, source) if node.is_block else None
                    self._change(items[source], old[source], value, holder, depth + 1)
            elif source is not None and same(old[source], value) and not self._anchor_of:
                inserts.setdefault(after, []).append(self._moved(span(source), node.is_block))
            else:
                inserts.setdefault(after, []).append(self._item(value, node.is_block))
        if removed or inserts:
            self._restructure(node, list(map(span, range(len(items)))), removed, inserts)

    def _restructure(
        self, node: Node, spans: list[Span], removed: set[int], inserts: dict[int, list[str]]
    ) -> None:
        """Remove entries, and add each text after the entry of its index; -1 is the front."""
        layout, first = self._layout, spans[0][0]
        first_kept = next(index for index in range(len(spans)) if index not in removed)
        own_line = layout.starts_line(first)
        column = layout.column(first) if node.is_block or own_line else 0
        new_line = "\n" + " " * column
        separator = new_line if node.is_block else "," + (new_line if own_line else " ")
        if first_kept and not (node.is_block and own_line):
            self._splices.append((first, spans[first_kept][0], ""))
            removed = removed - set(range(first_kept))
        for index in removed:
            start, end = spans[index]
            if node.is_block:
                self._splices.append((layout.line_start(start), layout.line_end(end) + 1, ""))
            else:
                self._splices.append((spans[index - 1][1], end, ""))
        for index, texts in inserts.items():
            text = separator.join(emit.indented(text, column) for text in texts)
            if index < 0:
                position, text = spans[first_kept][0], text + separator
            elif node.is_block:
                position, text = layout.line_end(spans[index][1]) + 1, f"{' ' * column}{text}\n"
            else:
                position, text = spans[index][1], separator + text
            self._splices.append((position, position, text))

    def _replace(self, node: Node, new: JsonValue, holder: Holder) -> None:
        layout, start, end = self._layout, node.start, node.end
        quote = node.scalar_style if node.scalar_style in ("'", '"') else ""
        quote = quote if isinstance(new, str) else ""
        if holder is None:
            if node.is_block:  # the root
                text = emit.indented(emit.block(new, self._style), layout.column(start))
                self._splices.append((start, layout.line_end(end), text))
            else:
                self._splices.append((start, end, emit.flow(new, self._style, quote)))
            return
        if isinstance(holder, int):
            after, column = holder + 1, layout.column(holder)
            tail = self._item(new, block=True, quote=quote)[1:]
        else:
            after, column = layout.indicator(holder.end) + 1, self._column_of(holder)
            one_line = not isinstance(new, (dict, list, str)) or (
                type(new) is str and "\n" not in new
            )
            tail = (
                emit.tail(new, quote)
                if one_line
                else emit.block({"k": new}, self._style, quote)[2:]
            )
            if not layout.text.startswith(":", after - 1):  # It is a `? key` without a value.
                below = layout.line_end(holder.end)
                self._splices.append((below, below, emit.indented(f"\n:{tail}", column)))
                return
        if (node.is_mapping or node.is_list) and not node.is_block and node.children():
            tail = " " + emit.flow(new, self._style)  # What was in brackets stays so.
        spreads = node.is_block or node.scalar_style in ("|", ">")
        if start < end and not spreads and "\n" not in tail and not _is_entry(new, holder):
            self._splices.append((start, end, tail[1:]))
            return
        comment = _COMMENT.match(layout.text, after if spreads else end)
        head, newline, rest = emit.indented(tail, column).partition("\n")
        text = head + (comment[0] if comment else "") + newline + rest
        self._splices.append((after, layout.line_end(end), text))

    def _detach_aliases(self) -> None:
        """Spell out each alias whose anchor changes or goes, so that it keeps its value."""
        if not self._anchor_of:
            return
        spans = sorted((start, end) for start, end, _ in self._splices if start < end)

        def is_cut(event: Event) -> bool:
            position = event.start_mark.index
            index = bisect_right(spans, (position, len(self._layout.text) + 1))
            return index > 0 and position < spans[index - 1][1]

        for alias, anchor, value in self._layout.reader.aliases:
            if (anchor in self._changed_anchors or is_cut(anchor)) and not is_cut(alias):
                text = emit.flow(value, self._style)
                self._splices.append((alias.start_mark.index, alias.end_mark.index, text))

    def _name(self, key: Node) -> str:
        event = self._anchor_of[key.event] if type(key.event) is AliasEvent else key.event
        return read_key(event.value, event.tag, not event.style)

    def _entry(self, name: str, value: JsonValue, block: bool) -> str:
        if block:
            return emit.block({name: value}, self._style)
        return emit.flow({name: value}, self._style)[1:-1]

    def _item(self, value: JsonValue, block: bool, quote: str = "") -> str:
        if not block:
            return emit.flow(value, self._style)
        if not isinstance(value, (dict, list)):
            return "-" + emit.block({"k": value}, self._style, quote)[2:]
        text = emit.block({"k": [value]}, self._style).removeprefix("k:")
        return text.replace("\n" + " " * self._style.dash_offset, "\n")[1:]

    def _moved(self, span: Span, block: bool) -> str:
        """Return the text of a list item that changes its place, indented to column 0."""
        layout, (start, end) = self._layout, span
        if not block:
            return layout.text[start:end]
        text = layout.text[start : layout.line_end(end)]
        return text.replace("\n" + " " * layout.column(start), "\n")


def _is_entry(value: JsonValue, holder: Holder) -> bool:
    """Say whether a list item is written as `- key: value`."""
    return isinstance(holder, int) and isinstance(value, (dict, list)) and bool(value)
