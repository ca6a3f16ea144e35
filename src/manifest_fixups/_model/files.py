"""Finds and reads the files that users write, with errors that name the file."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import IO, Any, TypeAlias

from manifest_fixups._data import JsonValue
from manifest_fixups._errors import ConfigError, FixupError, InputError
from manifest_fixups._yaml.given_data import plain
from manifest_fixups._yaml.reader import Reader
from manifest_fixups._yaml.stream import decode, json_as_yaml, read_blocks, split_text

Source: TypeAlias = str | os.PathLike[str] | IO[str] | IO[bytes]

SUFFIXES = (".yaml", ".yml", ".json")
Part = tuple[JsonValue, str, int]  # a document's value, its text, and the line on which that starts


def read_source(source: Source) -> list[Any]:
    is_path = isinstance(source, (str, os.PathLike))
    name = str(source) if is_path else name_of(source)
    try:
        if isinstance(source, (str, os.PathLike)):
            with open(source, "rb") as file:
                return read_blocks(file)
        return read_blocks(source)
    except InputError as error:
        error.file = name
        raise
    except UnicodeError:
        raise InputError("cannot be decoded; open it in binary mode", file=name) from None
    except (OSError, ValueError) as error:
        if name and "\n" in name:
            raise InputError("this is text, not a path; use loads") from None
        raise InputError(
            f"cannot be read: {getattr(error, 'strerror', error)}", file=name
        ) from None


def read_text(source: Source) -> str:
    blocks = read_source(source)
    try:
        return "".join(decode(blocks))
    except InputError as error:
        error.file = (
            os.fspath(source) if isinstance(source, (str, os.PathLike)) else name_of(source)
        )
        raise


def manifest_files(path: str, above: tuple[str, ...] = ()) -> Iterator[str]:
    """Yield a file's own path, or the manifests below a folder. Hidden entries are left out."""
    if not os.path.isdir(path):
        yield path
    elif (real := os.path.realpath(path)) not in above:  # A link may lead back up.
        try:
            names = sorted(os.listdir(path))
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", file=path) from None
        for name in names:
            entry = os.path.join(path, name)
            if name[0] != "." and (name.lower().endswith(SUFFIXES) or os.path.isdir(entry)):
                yield from manifest_files(entry, (*above, real))


def name_of(file: object) -> str | None:
    name = getattr(file, "name", None)
    return name if isinstance(name, str) else None


def load_data(path: str | os.PathLike[str]) -> list[JsonValue]:
    """Return the documents of the YAML file at `path` as plain data. They need not be objects."""
    return [value for value, _, _ in parts_of_file(os.fspath(path))]


def loads_data(text: str) -> list[JsonValue]:
    """Return the documents of the YAML `text` as plain data. They need not be objects."""
    return [value for value, _, _ in parts_of(text)]


def plain_data(value: object) -> JsonValue:
    """Return a copy of `value` as Kubernetes would read it back.

    Raises EditError for a value that JSON does not have.
    """
    return plain(value)


def parts_of_file(path: str) -> list[Part]:
    try:
        return parts_of(read_text(path))
    except FixupError as error:
        raise ConfigError(error.message, file=path, line=error.line) from None


def parts_of(text: str, may_repeat: bool = False) -> list[Part]:
    """Return each non-empty document's value, text and line. A repeated key is an error.

    With `may_repeat`, the last of repeated keys wins.
    """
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


def confined(path: str, root: str | None) -> str:
    """Return a path, or fail if it or a link on its way leaves `root`. None confines nothing."""
    if "\0" in path:
        raise ConfigError("a path cannot hold a NUL character")
    if root is not None:
        real_root = os.path.realpath(root)
        if os.path.commonpath([real_root, os.path.realpath(path)]) != real_root:
            raise ConfigError(
                "leads out of the repository, which a path or link may not", file=path
            )
    return path


def first_value_in(text: str, name: str) -> JsonValue:
    """Return the value of the first document in `text`, or None. `name` is for a message.

    As in Argo CD and Helm, a key may be repeated.
    """
    try:
        return next((value for value, _, _ in parts_of(text, may_repeat=True)), None)
    except ConfigError as error:
        raise InputError(error.message, file=name, line=error.line) from None


def first_value_of(path: str) -> JsonValue:
    return first_value_in(read_text(path), path)
