"""A folder of plain manifests."""

from __future__ import annotations

import os
from collections.abc import Iterable

from manifest_fixups._errors import RenderError
from manifest_fixups._model.files import manifest_files
from manifest_fixups._model.loading import load
from manifest_fixups._model.manifest import Manifest
from manifest_fixups.options import as_tuple


def folder(
    path: str | os.PathLike[str] = ".",
    *,
    recursive: bool = True,
    exclude: Iterable[str] = ("fixups.yaml",),
    allow_empty: bool = False,
) -> Manifest:
    """The .yaml, .yml and .json files of a folder, less those at the relative paths `exclude`."""
    return load(*files_in(path, recursive, as_tuple(exclude)), allow_empty=allow_empty)


def files_in(path: str | os.PathLike[str], recursive: bool, exclude: Iterable[str]) -> list[str]:
    if not os.path.isdir(path):
        raise RenderError("is not a folder", file=os.fspath(path))
    excluded = {os.path.normpath(name) for name in exclude}
    found = {os.path.relpath(file, path): file for file in manifest_files(os.fspath(path))}
    return [
        os.path.normpath(file)
        for name, file in found.items()
        if name not in excluded and (recursive or os.sep not in name)
    ]
