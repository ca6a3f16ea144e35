"""Checks a document's syntax, and reads no more of it than a question needs."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from functools import lru_cache

from yaml.error import YAMLError

from manifest_fixups._data import JsonObject, JsonValue, copy
from manifest_fixups._yaml import metadata
from manifest_fixups._yaml.outline import (
    Outline,
    inside,
    is_word,
    read_entry,
    stands_alone,
    top_level,
    usual_head,
)
from manifest_fixups._yaml.parser import check_syntax
from manifest_fixups._yaml.reader import Reader, read
from manifest_fixups._yaml.searches import (
    FEW_EVENTS,
    SHORT,
    has_odd_line_breaks,
    only_comments_before,
    short_stand_in,
    stand_in,
)

Digger = Callable[[JsonValue, Sequence[str | int]], JsonValue]
HEADER_KEYS = ("apiVersion", "kind", "metadata")
_NOT_IN_A_BODY = frozenset((*HEADER_KEYS, "items", ""))


class Scan:
    """What a scan found out about one document."""

    block: metadata.Block | None = None
    block_start = 0
    entries: Outline | None = None
    alias_nodes = 0
    duplicates: Sequence[tuple[str, int]] = ()
    # An outline can be trusted if there is no alias or odd line break, and no indented root.
    searchable = True

    def __init__(self, top: JsonValue, first_line: int, keys: Container[str]) -> None:
        self.top = top  # the whole value, or a mapping with at least the header keys and `items`
        self.first_line = first_line
        self.keys = keys  # those of the top level, with or without the header's


def scan(text: str) -> Scan:
    odd = has_odd_line_breaks(text)
    if not odd and len(text) <= SHORT and (found := _read_usual_header(text)):
        return found
    entries = None if odd else top_level(text)
    if entries and not only_comments_before(text, next(iter(entries.values()))[0]):
        entries = None
    if (
        entries
        and "items" not in entries
        and (found := _read_header(text, entries, _is_plainly_valid))
    ):
        return found
    reader = Reader(text)
    top = reader.document()
    found = Scan(top, reader.first_line, top if type(top) is dict else ())
    found.duplicates, found.alias_nodes = reader.duplicates, reader.expanded
    found.searchable = bool(entries) and not reader.aliases
    if entries and found.searchable and (header := _read_header(text, entries, stands_alone)):
        found.block, found.block_start = header.block, header.block_start
    return found


def _is_plainly_valid(text: str) -> bool:
    """Say whether a document surely parses, has no alias and is not too deep."""
    try:
        short = len(text) <= SHORT
        if short and check_syntax(short_stand_in(text)) <= FEW_EVENTS:
            return True
        # libyaml takes quadratic time over deep brackets, so here the search comes first.
        simpler = stand_in(text.encode())
        return simpler is not None and bool(check_syntax(simpler))
    except (YAMLError, UnicodeError):
        return False


def _read_usual_header(text: str) -> Scan | None:
    """Return what `_read_header` would, more quickly, for a document in the usual order."""
    if not (usual := usual_head(text)):
        return None
    head, keys = usual
    if not (
        _NOT_IN_A_BODY.isdisjoint(keys)
        and (len(keys) < 2 or len(set(keys)) == len(keys))
        and (type_fields := _read_type(head[1]))
        and (block := metadata.read_block(head[2]))
        and (not keys or _is_plainly_valid(text[head.end() :]))
    ):
        return None
    first_line = text.count("\n", 0, head.start(1)) + 1
    found = Scan({**type_fields, "metadata": block.values}, first_line, keys)
    found.block, found.block_start = block, head.start(2)
    return found


@lru_cache(maxsize=256)
def _read_type(lines: str) -> JsonObject | None:
    first, second = (read_entry(f"{line}\n") or {} for line in lines[:-1].split("\n"))
    fields = first | second
    return fields if fields.keys() == {"apiVersion", "kind"} else None


def _read_header(text: str, entries: Outline, is_valid: Callable[[str], bool]) -> Scan | None:
    """Read the values of a document's header, and check only the syntax of the rest."""
    checked = next(iter(entries.values()))[0]
    found = Scan({}, text.count("\n", 0, checked) + 1, entries)
    found.entries = entries
    for key, (start, end) in entries.items():
        if key not in HEADER_KEYS:
            continue
        if start != checked and not is_valid(text[checked:start]):
            return None
        lines, checked = text[start:end], end
        if key == "metadata" and (block := metadata.read_block(lines)):
            found.top[key], found.block, found.block_start = block.values, block, start
        elif entry := read_entry(lines):
            found.top.update(entry)
        else:
            return None
    return (
        found if len(found.top) > 1 and (checked == len(text) or is_valid(text[checked:])) else None
    )


def pick(
    text: str,
    path: Sequence[str | int],
    outlines: dict[int, Outline | None],
    proven: int,
    dig: Digger,
) -> JsonValue:
    """Return the value at a path of a searchable document.

    `outlines` keeps what was cut, by position, and `proven` is a cut that is known to be real.
    `dig` takes the steps that are left, in the part that had to be parsed.
    """

    def is_real(cut: int) -> bool:
        return cut == proven or stands_alone(text[proven if cut > proven else 0 : cut])

    span, depth = None, 0
    for key in path:
        position = span[0] if span else -1
        if position not in outlines:
            outlines[position] = inside(text, span) if span else top_level(text)
        entries = outlines[position]
        if entries is None or not is_word(key):
            break
        # The entry that holds it may run on past a line that only looks like the next one.
        if span and span[1] < len(text) and not is_real(span[1]):
            return dig(read(text), path)
        if not (span := entries.get(str(key))):
            return None
        first = span[0] == next(iter(entries.values()))[0]  # Nothing can hide a first key.
        depth += 1
        if not first and not is_real(span[0]):
            return dig(read(text), path)
    if span and (entry := read_entry(text[span[0] : span[1]])):
        return copy(dig(entry, path[depth - 1 :]))
    return dig(read(text), path)
