"""Finds the files of a folder, and reads files with errors that name them."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import IO, Any, TypeAlias

from manifest_fixups._errors import InputError
from manifest_fixups._yaml.stream import decode, read_blocks

Source: TypeAlias = str | os.PathLike[str] | IO[str] | IO[bytes]

SUFFIXES = (".yaml", ".yml", ".json")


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
    return "".join(decode(read_source(source)))


def manifest_files(path: str, above: tuple[str, ...] = ()) -> Iterator[str]:
    """The path itself, or a folder's manifests. Hidden entries are left out."""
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
