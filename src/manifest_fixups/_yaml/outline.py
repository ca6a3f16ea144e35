"""Cuts a valid document into the entries of a block mapping, so that each can be read alone.

A text search proposes a cut at every line that looks like a key:

    kind: ConfigMap       <- a cut
    note: "first line     <- a cut
    metadata: not a key"  <- proposed, but wrong
    data: {}              <- a cut

A cut is real if the text ahead of it parses by itself. Here the text ahead of the third line ends
inside a quoted string, so the parser rejects that cut, and the caller reads the whole document.
Only quotes and brackets can hide such a line, and both are then left open. Every value still
comes from the parser.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TypeAlias

from yaml.error import YAMLError

from manifest_fixups._data import JsonObject
from manifest_fixups._errors import InputError
from manifest_fixups._yaml.parser import check_syntax
from manifest_fixups._yaml.reader import Reader
from manifest_fixups._yaml.searches import COMMENT_LINES

Span: TypeAlias = tuple[int, int]
Outline: TypeAlias = dict[str, Span]  # A span is whole lines, with the comments below them.

_WORD = r"[A-Za-z][A-Za-z0-9_./-]*"
# A key with nothing after it, and the indentation of the key that follows.
_OPENING = re.compile(rf"[^:\n]*:(?= *[#\n]){COMMENT_LINES}( +){_WORD}:[ \n]")
_USUAL_HEAD = re.compile(
    rf"{COMMENT_LINES}([ak].*\n[ak].*\n)(metadata:\n(?:[ #].*\n|\n)*)(?![^A-Za-z])"
)
_REMEMBERED_UP_TO = 2048  # characters


def usual_head(text: str) -> tuple[re.Match[str], list[str]] | None:
    """Match a document that starts as most templates do, which is quicker than an outline.

    The groups are two lines that may be `apiVersion` and `kind`, and `metadata`. With them come
    the keys that follow, where "" is a line that could be any key.
    """
    head = _USUAL_HEAD.match(text)
    return head and (head, _key_lines(0).findall(text, head.end() - 1))


def top_level(text: str) -> Outline | None:
    """Return a document's outline, or None if a key is repeated, quoted, merged or has a "?"."""
    first = _key_lines(0).match("\n" + text[: text.find("\n") + 1 or None])
    if first and not first[1]:
        return None
    return _entries(text, 0, 0, len(text), first[1] if first else None)


def inside(text: str, entry: Span) -> Outline | None:
    """Return the outline of an entry's value. None where that is no ordinary block mapping."""
    start, end = entry
    opening = _OPENING.match(text, start, end)
    if not opening:
        return None
    return _entries(text, len(opening[1]), opening.start(1) - 1, end)


def cut_inside(lines: str) -> tuple[str, list[str]]:
    """Return an entry's opening line, and the entries of its value: all of them, or none."""
    if opening := _OPENING.match(lines):
        start = opening.start(1)
        parts = _whole_entries(opening[1]).findall(lines, start)
        if start + sum(map(len, parts)) == len(lines):
            return lines[:start], parts
    return lines, []


@lru_cache(maxsize=32)
def _whole_entries(indent: str) -> re.Pattern[str]:
    return re.compile(
        rf"{indent}{_WORD}:(?: .*)?\n(?:(?:{indent}(?: |-(?=[ \n]))| *(?=[#\n])).*\n){{0,10000}}"
    )


def _entries(
    text: str, column: int, start: int, end: int, key: str | None = None
) -> Outline | None:
    """Return the outline of the entries at one `column`. The first `key` has to be given."""
    outline: Outline = {}
    began = 0
    for line in _key_lines(column).finditer(text, start, end):
        position = line.start() + 1
        if key:
            outline[key] = (began, position)
        key, began = line[1], position
        if not key or key in outline:
            return None
    if key:
        outline[key] = (began, end)
    return outline


@lru_cache(maxsize=32)
def _key_lines(column: int) -> re.Pattern[str]:
    # Most lines are indented further, so that is ruled out first.
    indent = " " * column
    return re.compile(rf"\n(?!{indent} ){indent}(?![\n#]|-[ \n]|\Z)(?:({_WORD}):(?=[ \n]))?")


@lru_cache(maxsize=256)
def is_word(key: object) -> bool:
    """Say whether a key can only be written as itself. "true" cannot, since `on` means it too."""
    return isinstance(key, str) and key not in ("true", "false") and bool(re.fullmatch(_WORD, key))


def stands_alone(text: str) -> bool:
    try:
        check_syntax(text)
    except YAMLError:
        return False
    return True


def read_entry(lines: str) -> JsonObject | None:
    """Parse one entry as a mapping, or return None. The result is cached, so never change it."""
    return _remembered(lines) if len(lines) <= _REMEMBERED_UP_TO else _read_entry(lines)


def _read_entry(lines: str) -> JsonObject | None:
    reader = Reader(lines)
    try:
        value = reader.document()
    except InputError:
        return None
    unusual = reader.duplicates or reader.aliases
    return value if type(value) is dict and len(value) == 1 and not unusual else None


# The objects of a stream repeat their kinds, their namespaces and whole blocks of labels.
_remembered = lru_cache(maxsize=512)(_read_entry)
