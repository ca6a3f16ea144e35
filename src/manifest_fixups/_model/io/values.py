"""Plain data from the files and strings that users write: patches and configuration."""

from __future__ import annotations

import json
import os

from manifest_fixups._data import JsonValue
from manifest_fixups._errors import ConfigError, FixupError
from manifest_fixups._model.io.files import read_text
from manifest_fixups._yaml.given_data import plain
from manifest_fixups._yaml.reader import Reader
from manifest_fixups._yaml.stream import json_as_yaml, split_text

Part = tuple[JsonValue, str, int]  # a document's value, its text, and the line on which that starts


def load_data(path: str | os.PathLike[str]) -> list[JsonValue]:
    """The documents of the YAML file at `path` as plain data. They need not be objects."""
    return [value for value, _, _ in parts_of_file(os.fspath(path))]


def loads_data(text: str) -> list[JsonValue]:
    """The documents of the YAML `text` as plain data. They need not be objects."""
    return [value for value, _, _ in parts_of(text)]


def plain_data(value: object) -> JsonValue:
    """A copy of `value` as Kubernetes would read it back. Raises EditError for what JSON lacks."""
    return plain(value)


def parts_of_file(path: str) -> list[Part]:
    try:
        return parts_of(read_text(path))
    except FixupError as error:
        raise ConfigError(error.message, file=path, line=error.line) from None


def parts_of(text: str, may_repeat: bool = False) -> list[Part]:
    """The documents that are not empty. By default a repeated key is refused, as a slip."""
    parts, line = [], 1
    if text.lstrip().startswith("[") and _is_json(text):
        text = json_as_yaml(text.expandtabs(1))
    try:
        for _, document, start in list(split_text(text)):
            line = start
            reader = Reader(document if document.endswith("\n") else document + "\n")
            value = reader.document()
            if reader.duplicates and not may_repeat:
                key, offset = reader.duplicates[0]
                raise ConfigError(f"the key {key!r} is repeated", line=offset)
            if value is not None:
                parts.append((value, reader.text, start))
    except FixupError as error:
        raise ConfigError(error.message, line=line + (error.line or 1) - 1) from None
    return parts


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
