"""One object's text, and the header that was read from it. A change makes a new Document."""

from __future__ import annotations

from functools import lru_cache
from sys import intern

from manifest_fixups._errors import EditError, InputError
from manifest_fixups._yaml import diagnose
from manifest_fixups._yaml.data import copy, dig, same
from manifest_fixups._yaml.layout import Layout
from manifest_fixups._yaml.reader import read
from manifest_fixups._yaml.rewrite import rewrite, write
from manifest_fixups._yaml.scan import Scan, pick, scan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

# Below this size, searching the text again is cheaper than keeping what was found.
_REMEMBER_SEARCHES_FROM = 16_384


class Document:
    __slots__ = (
        "_cuts",
        "_keys",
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
            raise diagnose.not_an_object(text, top, found.first_line)
        metadata = top.get("metadata")
        if not isinstance(metadata, (dict, type(None))):
            raise InputError("metadata is not a mapping", line=found.first_line)
        self.text = text
        self.api_version: str = intern(top["apiVersion"])
        self.kind: str = intern(top["kind"])
        self.group_kind = (intern(self.api_version.rpartition("/")[0]), self.kind)
        self.metadata: dict[str, Any] = metadata or {}
        self.first_line = found.first_line
        self.searchable = found.searchable
        self._cuts = tuple(found.metadata_cuts)
        self._keys: dict[int, list[str]] | None = None

    @classmethod
    def from_value(cls, value: dict[str, Any]) -> Document:
        _require_object(value)
        text = write(value)
        return cls(text, scan(text, known_valid=True))

    def get(self, path: Sequence[str | int]) -> Any:
        if path and path[0] == "metadata" and self.metadata:
            return copy(dig(self.metadata, path[1:]))
        if not self.searchable:
            return dig(read(self.text), path)
        if self._keys is None and len(self.text) >= _REMEMBER_SEARCHES_FROM:
            self._keys = {}
        return pick(self.text, path, {} if self._keys is None else self._keys)

    def with_value(self, layout: Layout, new: dict[str, Any]) -> Document:
        """This document with another value. `layout` is its own."""
        if same(layout.value, new):
            return self
        _require_object(new)
        text = rewrite(layout, new)
        return Document(text, scan(text, known_valid=True))

    def with_metadata(self, path: tuple[str, ...], value: str | None) -> Document:
        """Set, or with None remove, `(field,)` or `(field, key)` of the metadata."""
        removes_entry = value is None and len(path) == 1
        spliced = self._without_entry(path[0]) if removes_entry else self._with_entry(path, value)
        if spliced:
            return spliced
        layout = Layout(self.text)
        new = {**layout.value, "metadata": _changed(self.metadata, path, value)}
        return self.with_value(layout, new)

    def _with_entry(self, path: tuple[str, ...], value: str | None) -> Document | None:
        """Change one entry's lines, or add lines to the entry ahead of a new one."""
        if not self._cuts:
            return None
        metadata = _changed(self.metadata, path, value)
        index = list(metadata).index(path[0]) - (path[0] not in self.metadata)
        start, end = self._cuts[index : index + 2]
        if not (edited := _edit_entries(self.text[start:end], path, value)):
            return None
        lines, inner_cuts = edited
        growth = len(lines) - (end - start)
        cuts = (
            *self._cuts[: index + 1],
            *[start + cut for cut in inner_cuts],
            *[cut + growth for cut in self._cuts[index + 1 :]],
        )
        return self._derive(self.text[:start] + lines + self.text[end:], metadata, cuts)

    def _without_entry(self, field: str) -> Document | None:
        if not self._cuts or len(self.metadata) < 2:
            return None
        start, end = self._cuts[0], self._cuts[-1]
        if not (edited := _edit_entries(self.text[start:end], (field,), None)):
            return None
        text = self.text[:start] + edited[0] + self.text[end:]
        return Document(text, scan(text, known_valid=True))

    def _derive(self, text: str, metadata: dict[str, Any], cuts: tuple[int, ...]) -> Document:
        new = Document.__new__(Document)
        new.text, new.metadata, new._cuts, new._keys = text, metadata, cuts, None
        new.api_version, new.kind, new.searchable = self.api_version, self.kind, self.searchable
        new.group_kind, new.first_line = self.group_kind, self.first_line
        return new


@lru_cache(maxsize=64)  # the objects of one chart tend to have the very same block of labels
def _edit_entries(
    lines: str, path: tuple[str, ...], value: str | None
) -> tuple[str, tuple[int, ...]] | None:
    """Edit whole entries of metadata as a document of their own, which is also verified alone.

    Returns the lines, and where an added entry starts in them. None if they cannot stand alone.
    """
    column = len(lines) - len(lines.lstrip(" "))
    if not lines[column : column + 1].isalpha():
        return None
    layout = Layout(lines)
    text = rewrite(layout, _changed(layout.value, path, value))
    if len(text) - len(text.lstrip(" ")) != column:
        return None
    if path[0] in layout.value:
        return text, ()
    return text, tuple(
        key.start - column for key, _ in Layout(text).root.entries() if key.event.value == path[0]
    )


def _changed(metadata: dict[str, Any], path: tuple[str, ...], value: Any) -> dict[str, Any]:
    field = path[0]
    if len(path) > 1:
        value = _changed(metadata.get(field) or {}, path[1:], value)
    if value is None:
        return {key: item for key, item in metadata.items() if key != field}
    if field == "namespace" and field not in metadata and "name" in metadata:
        items = list(metadata.items())
        items.insert(list(metadata).index("name") + 1, (field, value))
        return dict(items)
    return {**metadata, field: value}


def _has_type(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    api_version, kind = value.get("apiVersion"), value.get("kind")
    return type(api_version) is str and type(kind) is str and bool(api_version and kind)


def _require_object(value: Any) -> None:
    if not _has_type(value) or not isinstance(value.get("metadata"), (dict, type(None))):
        raise EditError("an object needs apiVersion and kind as strings, and metadata as a mapping")
