"""Turns streams, files and folders into a Manifest."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from manifest_fixups._errors import FixupWarning, InputError
from manifest_fixups._model.files import Source, manifest_files, name_of, read_source
from manifest_fixups._model.identity import Origin
from manifest_fixups._model.manifest import Manifest
from manifest_fixups._model.resource import Resource
from manifest_fixups._model.runner import journal_of
from manifest_fixups._yaml.document import Document
from manifest_fixups._yaml.header import Scan, scan
from manifest_fixups._yaml.parser import MAX_ALIAS_NODES
from manifest_fixups._yaml.stream import (
    SEPARATOR,
    Piece,
    check_size,
    decode,
    split_json,
    split_yaml,
    starts_as_json,
)
from manifest_fixups.kube._apply.annotations import HELM_FILENAME

_FIELDS_OF_A_SECRET = ("apiVersion", "kind", "metadata", "type", "data", "stringData")
_CONTENT = re.compile(r"(?m)^(?!#| *$)")
_SOURCE_COMMENT = re.compile(r"(?m)^# Source: (.*\S)")


class Loader:
    """Gathers one or more streams. Every byte goes to a resource, or to the manifest's tail."""

    def __init__(self) -> None:
        self.manifest = Manifest()
        self._lead: list[str] = []
        self._stream = Origin()
        self._streams = self._alias_nodes = 0
        self._reshaped = False  # by flattening a List, or by removing noise
        self._restore: Callable[[str], str] | None = None

    def read(self, blocks: list[Any], stream: Origin) -> None:
        self._stream = stream
        self._streams += 1
        try:
            for separator, text, line in self._pieces(decode(blocks)):
                if not separator and text and any(self._lead):  # the first of a further stream
                    separator = SEPARATOR
                if (text or separator or "\n")[-1] != "\n":
                    # kubectl ends the last line too, so this changes no value.
                    self._restore = self._restore or (lambda written: written[:-1])
                    separator, text = (separator, text + "\n") if text else (separator + "\n", "")
                self._lead.append(separator)
                self._add(text, line, None)
        except InputError as error:
            error.file = stream.file
            raise

    def finish(self, allow_empty: bool, name: str | None) -> Manifest:
        manifest = self.manifest
        if not manifest and not allow_empty:
            problem = "the input holds no object, and an empty stream deletes what was synced"
            advice = "check the renderer, or pass --allow-empty (in Python, allow_empty=True)"
            raise InputError(f"{problem}; {advice}", file=name)
        manifest._tail = "".join(self._lead)
        if self._restore and self._streams == 1 and not self._reshaped:
            manifest._as_read = ([resource._document for resource in manifest], self._restore)
        return manifest

    def _pieces(self, blocks: Iterator[str]) -> Iterable[Piece]:
        head: list[str] = []
        for block in blocks:
            head.append(block)
            if not block.isspace():
                break
        if not head or not starts_as_json(head[-1]):
            return split_yaml(chain(_emptied(head), blocks))
        source = "".join(chain(head, blocks))
        self._restore = lambda _: source
        return split_json(source)

    def _add(self, text: str, line: int, source: str | None) -> None:
        """Add the document `text`, which starts on `line`, or keep it as a gap if it is empty."""
        if not text.strip("\n"):
            self._lead.append(text)
            return
        removed: list[int] = []
        try:
            if not (found := _scan_if_clean(text)):
                text, removed = self._drop_noise(text, line)
                found = scan(text)
            if found.top is None:
                self._lead.append(text)
                return
            self._alias_nodes += found.alias_nodes
            if self._alias_nodes > MAX_ALIAS_NODES:
                raise InputError(
                    f"aliases expand past the input's limit of {MAX_ALIAS_NODES} nodes"
                )
            document = Document(text, found)
            if any(key == "kind" for key, _ in found.duplicates):
                _refuse_two_objects(text)
            items = self._items(document, found) if "items" in found.top else None
        except InputError as error:
            error.line = _line_in_stream(line, error.line or 1, removed)
            if template := source or _source_of(text):
                error.message += f" (from {template})"
            raise
        source = _source_of(text) or source or _helm_filename(document)
        if items is not None:
            self._flatten(document, items, line, source)
            return
        stream, first_line = self._stream, _line_in_stream(line, found.first_line, removed)
        origin = Origin(**{**vars(stream), "line": first_line, "source": source})
        resource = self.manifest.add(Resource(document, origin, "".join(self._lead)))
        self._lead.clear()
        if "items" in found.top:
            problem = "kubectl and Argo CD take any object with `items` for a List, and drop it"
            raise resource._locate(InputError(f"{problem}; move that field below `spec`"))
        if found.duplicates:
            self._warn_of_repeated_keys(resource, found, line, removed)

    def _warn_of_repeated_keys(
        self, resource: Resource, found: Scan, line: int, removed: list[int]
    ) -> None:
        for key, offset in found.duplicates:
            # Deeper in the body, what looks like a key can be part of a secret value.
            is_shown = key in found.top or key in resource.labels
            is_shown &= resource.kind != "Secret" or key in _FIELDS_OF_A_SECRET
            named = f"the key {key!r}" if is_shown else "a key"
            self._warn(
                f"{named} is repeated, and the last wins",
                _line_in_stream(line, offset, removed),
                resource,
            )

    def _items(self, document: Document, found: Scan) -> list[tuple[str, int]] | None:
        if not document.kind.endswith("List"):
            return None
        from manifest_fixups._yaml.items import list_items

        for key, _ in found.duplicates:
            if key in ("items", "kind"):
                self._warn(f"a List repeats the key {key!r}, and the last wins", None)
        return list(list_items(document.text))

    def _flatten(
        self, wrapper: Document, items: list[tuple[str, int]], line: int, source: str | None
    ) -> None:
        separator, self._reshaped = self._lead.pop(), True
        count = len(self.manifest)
        for text, offset in items:
            self._lead.append(separator or SEPARATOR)
            separator = ""
            self._add(text, line + offset, source)
        if filename := _helm_filename(wrapper):
            added = len(self.manifest) - count
            for resource in islice(reversed(self.manifest._resources.values()), added):
                resource.set_annotation(HELM_FILENAME, filename)

    def _drop_noise(self, text: str, line: int) -> tuple[str, list[int]]:
        from manifest_fixups._yaml.stream import without_noise

        text, removed = without_noise(text)
        if removed:
            self._reshaped = True
            self._warn("removed Helm's 'Pulled:' and 'Digest:' lines", line + removed[0])
        return text, removed

    def _warn(self, message: str, line: int | None, resource: Resource | None = None) -> None:
        name = None if resource is None else str(resource)
        journal_of(self.manifest).warnings.append(
            FixupWarning(message, self._stream.file, line, name)
        )


def _refuse_two_objects(text: str) -> None:
    """Fail if a document is two objects without `---`, of which kubectl would lose the first."""
    from manifest_fixups._yaml.layout import Layout

    entries = [(key.event, value.event) for key, value in Layout(text).root.entries()]
    names = [getattr(key, "value", None) for key, _ in entries]
    kinds = [entry for entry, name in zip(entries, names, strict=True) if name == "kind"]
    differ = len({getattr(value, "value", None) for _, value in kinds}) > 1
    if differ or (len(kinds) > 1 and names.count("metadata") > 1):
        problem = "a second object starts without a '---', so kubectl would lose the first"
        raise InputError(
            f"{problem}; put that line before it", line=kinds[1][0].start_mark.line + 1
        )


def _scan_if_clean(text: str) -> Scan | None:
    """Scan a document, or return None if it may hold Helm's "Pulled:" lines."""
    try:
        found = scan(text)
    except InputError:
        if "Pulled: " in text or "Digest: " in text:
            return None
        raise
    return None if "Pulled" in found.keys or "Digest" in found.keys else found


def _line_in_stream(start: int, line: int, removed: list[int]) -> int:
    """Return the stream's number for a document's `line`, counting the `removed` lines of noise."""
    for gone in removed:
        line += gone < line
    return start + line - 1


def _emptied(blocks: list[str]) -> Iterator[str]:
    """Take each block out of the list, so that its memory is freed once it is split."""
    while blocks:
        yield blocks.pop(0)


def _source_of(text: str) -> str | None:
    content = _CONTENT.search(text)
    found = _SOURCE_COMMENT.search(text, 0, content.start() if content else len(text))
    # YAML also ends a comment at a CR, and what follows that may be the whole of a Secret.
    return found[1].splitlines()[0] if found else None


def _helm_filename(document: Document) -> str | None:
    annotations = document.metadata.get("annotations")
    filename = annotations.get(HELM_FILENAME) if isinstance(annotations, dict) else None
    return filename if isinstance(filename, str) else None


def loads(text: str | bytes, *, name: str | None = None, allow_empty: bool = False) -> Manifest:
    """Read the stream `text`. `name` is its name in origins and messages.

    A stream without any object is an error, unless `allow_empty` is set.
    """
    if not isinstance(text, (str, bytes, bytearray)):
        raise TypeError(f"loads takes str or bytes, not {type(text).__name__}; see load")
    check_size(len(text))
    loader = Loader()
    loader.read([text], Origin(name))
    return loader.finish(allow_empty, name)


def load(*sources: Source, allow_empty: bool = False) -> Manifest:
    """Read `sources`: files, open files, and the .yaml, .yml and .json files below folders.

    Input without any object is an error, unless `allow_empty` is set.
    """
    loader, name = Loader(), None
    for source in sources:
        is_path = isinstance(source, (str, os.PathLike))
        name = os.fspath(source) if isinstance(source, (str, os.PathLike)) else name_of(source)
        for file in manifest_files(name) if name is not None and is_path else [source]:
            loader.read(read_source(file), Origin(file if isinstance(file, str) else name))
    return loader.finish(allow_empty, name if len(sources) == 1 else None)
