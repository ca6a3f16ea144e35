"""One object's text, and the header that was read from it. A change makes a new Document."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from manifest_fixups._data import JsonObject, JsonValue, copy, dig, same
from manifest_fixups._errors import EditError, InputError
from manifest_fixups._yaml.header import HEADER_KEYS, Digger, Scan, pick, scan
from manifest_fixups._yaml.metadata import Block, changed, edit_block
from manifest_fixups._yaml.outline import Outline
from manifest_fixups._yaml.parser import not_an_object
from manifest_fixups._yaml.reader import read

if TYPE_CHECKING:
    from manifest_fixups._yaml.layout import Layout

# Below this size, searching the text again is cheaper than keeping what was found.
_REMEMBER_OUTLINES_FROM = 16_384


class Document:
    __slots__ = (
        "_block",
        "_block_start",
        "_outlines",
        "api_version",
        "first_line",
        "group_kind",
        "kind",
        "metadata",
        "searchable",
        "text",
    )

    def __init__(self, text: str, found: Scan) -> None:
        top = found.top
        if not _has_type(top):
            raise not_an_object(text, top, found.first_line)
        metadata = top.get("metadata")
        if not isinstance(metadata, (dict, type(None))):
            raise InputError("metadata is not a mapping", line=found.first_line)
        self.text = text
        self.api_version: str = top["apiVersion"]
        self.kind: str = top["kind"]
        self.group_kind = _group_kind(self.api_version, self.kind)
        self.metadata: JsonObject = metadata or {}
        self.first_line = found.first_line
        self.searchable = found.searchable
        self._block, self._block_start = found.block, found.block_start
        self._outlines: dict[int, Outline | None] | None = None
        if found.entries and len(text) >= _REMEMBER_OUTLINES_FROM:
            self._outlines = {-1: found.entries}

    @classmethod
    def from_value(cls, value: JsonObject) -> Document:
        from manifest_fixups._yaml.verified import write

        _require_object(value)
        return cls._from_text(write(value))

    @classmethod
    def _from_text(cls, text: str) -> Document:
        return cls(text, scan(text))

    def get(self, path: Sequence[str | int], dig: Digger = dig) -> JsonValue:
        if path and path[0] == "metadata" and self.metadata:
            return copy(dig(self.metadata, path[1:]))
        if not self.searchable:
            return dig(read(self.text), path)
        if self._outlines is None and len(self.text) >= _REMEMBER_OUTLINES_FROM:
            self._outlines = {}
        header_end = self._block_start + self._block.size if self._block else 0
        outlines = {} if self._outlines is None else self._outlines
        return pick(self.text, path, outlines, header_end, dig)

    def with_value(self, layout: Layout, new: JsonObject) -> Document:
        """Return this document with a `new` value. `layout` must be that of its present text."""
        from manifest_fixups._yaml.verified import rewrite

        if same(layout.value, new):
            return self
        _require_object(new)
        text, block = rewrite(layout, new), self._block
        # `rewrite` has verified the text, so it needs another scan only if the header changed.
        if (
            block
            and all(new.get(key) is layout.value[key] for key in HEADER_KEYS)
            and list(new) == list(layout.value)
            and text.startswith(self.text[: self._block_start + block.size])
        ):
            return self._derive(text, block)
        return self._from_text(text)

    def with_metadata(self, path: tuple[str, ...], value: str | None) -> Document:
        """Set, or with None remove, `(field,)` or `(field, key)` of the metadata."""
        old, start = self._block, self._block_start
        if not (old and (block := edit_block(old, path, value))):
            from manifest_fixups._yaml.layout import Layout

            layout = Layout(self.text)
            metadata = changed(self.metadata, path, value)
            return self.with_value(layout, {**layout.value, "metadata": metadata})
        return self._derive(block.spliced(self.text, start, start + old.size), block)

    def _derive(self, text: str, block: Block) -> Document:
        new = Document.__new__(Document)
        new.text, new.metadata, new._outlines = text, block.values, None
        new._block, new._block_start = block, self._block_start
        new.api_version, new.kind, new.searchable = self.api_version, self.kind, self.searchable
        new.group_kind, new.first_line = self.group_kind, self.first_line
        return new


@lru_cache(maxsize=512)
def _group_kind(api_version: str, kind: str) -> tuple[str, str]:
    return api_version.rpartition("/")[0], kind


def _has_type(value: JsonValue) -> bool:
    if not isinstance(value, dict):
        return False
    api_version, kind = value.get("apiVersion"), value.get("kind")
    return type(api_version) is str and type(kind) is str and bool(api_version and kind)


def _require_object(value: JsonValue) -> None:
    if not _has_type(value) or not isinstance(value.get("metadata"), (dict, type(None))):
        raise EditError("an object needs apiVersion and kind as strings, and metadata as a mapping")
