"""Checks a document's syntax, and reads no more of its events than a question needs."""

from __future__ import annotations

from yaml import MappingEndEvent, MappingStartEvent, ScalarEvent, YAMLError

from manifest_fixups._yaml import diagnose, lookahead
from manifest_fixups._yaml.data import dig
from manifest_fixups._yaml.parser import check_syntax
from manifest_fixups._yaml.reader import Reader
from manifest_fixups._yaml.scalars import WORDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from manifest_fixups._yaml.parser import Event

_HEADER_KEYS = frozenset(("apiVersion", "kind", "metadata"))


class Scan:
    """What a scan found out about one document."""

    __slots__ = ("duplicates", "first_line", "metadata_cuts", "searchable", "top")

    def __init__(self, top: Any, reader: Reader, cuts: list[int], searchable: bool) -> None:
        self.top = top  # the whole value, or a mapping with at least the header keys and `items`
        self.first_line = reader.first_line
        self.duplicates = reader.duplicates
        self.metadata_cuts = cuts  # where each entry of a block `metadata` starts, then its end
        self.searchable = searchable  # no alias and no odd line break can mislead a look-ahead


def scan(text: str, *, known_valid: bool = False) -> Scan:
    keys = lookahead.keys_at(text, 0)
    distinct = set(keys)
    ordinary_lines = not lookahead.has_odd_line_breaks(text)
    ordinary_keys = lookahead.UNKNOWN_KEY not in distinct and len(distinct) == len(keys)
    if (
        ordinary_lines
        and ordinary_keys
        and "kind" in distinct
        and "items" not in distinct
        and not lookahead.may_have_alias(text)
        and not lookahead.may_have_template(text)
        and (known_valid or not lookahead.may_be_too_deep(text))
    ):
        if not known_valid:
            try:
                check_syntax(text)
            except (YAMLError, UnicodeError) as error:
                raise diagnose.syntax_error(text, error) from None
        if quick := _scan_header(text, distinct & _HEADER_KEYS):
            return quick
    reader = Reader(text)
    top = reader.document()
    searchable = ordinary_lines and not reader.aliases
    located = searchable and ordinary_keys and _scan_header(text, distinct & _HEADER_KEYS)
    return Scan(top, reader, located.metadata_cuts if located else [], searchable)


def _scan_header(text: str, wanted: set[str]) -> Scan | None:
    """Read top-level entries until the wanted ones are in. None if the layout is unusual."""
    reader = Reader(text)
    root = reader.root()
    if not _is_block_mapping(root) or root.end_mark.column:
        return None
    top: dict[str, Any] = {}
    cuts: list[int] = []
    while wanted and type(event := reader.next_event()) is ScalarEvent:
        key, value = event.value, reader.next_event()
        if key == "metadata" and _is_block_mapping(value):
            top[key] = _read_metadata(reader, cuts)
            if top[key] is None:
                return None
        else:
            top[key] = reader.value(value, 1)
        wanted.discard(key)
    return Scan(top, reader, cuts, searchable=True)


def _read_metadata(reader: Reader, cuts: list[int]) -> dict[str, Any] | None:
    metadata: dict[str, Any] = {}
    while (kind := type(event := reader.next_event())) is ScalarEvent:
        key = event.value
        if key in metadata or key in WORDS or not key.isalpha() or event.tag:
            return None
        mark = event.start_mark
        cuts.append(mark.index - mark.column)
        metadata[key] = reader.value(reader.next_event(), 2)
    if kind is not MappingEndEvent:
        return None
    cuts.append(event.start_mark.index)
    return metadata


def pick(text: str, path: Sequence[str | int], keys_by_column: dict[int, list[str]]) -> Any:
    """The value at a path of a searchable document, without reading what lies behind it."""
    reader = Reader(text)
    event = reader.root()
    for depth, key in enumerate(path):
        if not (_is_block_mapping(event) and lookahead.is_word(key)):
            return dig(reader.value(event, depth), path[depth:])
        column = event.end_mark.column
        if column not in keys_by_column:
            keys_by_column[column] = lookahead.keys_at(text, column)
        keys: list[Any] = keys_by_column[column]
        if lookahead.UNKNOWN_KEY in keys or keys.count(key) > 1:
            return dig(reader.value(event, depth), path[depth:])
        if key not in keys:
            return None
        while type(event := reader.next_event()) is ScalarEvent and event.value != key:
            reader.value(reader.next_event(), depth + 1)
        if type(event) is not ScalarEvent:
            return None
        event = reader.next_event()
    return reader.value(event, len(path))


def _is_block_mapping(event: Event) -> bool:
    return type(event) is MappingStartEvent and not event.flow_style
