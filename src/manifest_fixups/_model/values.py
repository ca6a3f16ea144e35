"""Plain data from the files and strings that users write: patches and configuration."""

from __future__ import annotations

from typing import Any

from manifest_fixups._errors import ConfigError, FixupError
from manifest_fixups._model.loading import read_text
from manifest_fixups._yaml.data import copy, plain, same
from manifest_fixups._yaml.reader import Reader
from manifest_fixups._yaml.split import split_text

__all__ = ["Part", "copy", "parts_of", "parts_of_file", "plain", "same"]

Part = tuple[Any, str, int]  # a document's value, its text, and the line on which that starts


def parts_of_file(path: str) -> list[Part]:
    try:
        return parts_of(read_text(path))
    except FixupError as error:
        raise ConfigError(error.message, file=path, line=error.line) from None


def parts_of(text: str) -> list[Part]:
    """The documents that are not empty. A repeated key is refused: here it is always a slip."""
    parts, line = [], 1
    try:
        for _, document, start in list(split_text(text)):
            line = start
            reader = Reader(document if document.endswith("\n") else document + "\n")
            value = reader.document()
            for key, offset in reader.duplicates:
                raise ConfigError(f"the key {key!r} is repeated", line=offset)
            if value is not None:
                parts.append((value, reader.text, start))
    except FixupError as error:
        raise ConfigError(error.message, line=line + (error.line or 1) - 1) from None
    return parts
