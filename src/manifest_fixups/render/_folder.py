"""A folder of plain manifests."""

from __future__ import annotations

import os
from collections.abc import Iterable

from manifest_fixups._errors import RenderError
from manifest_fixups._model import Manifest, load
from manifest_fixups._model.files import manifest_files
from manifest_fixups.options import as_tuple


def folder(
    path: str | os.PathLike[str] = ".",
    *,
    recursive: bool = True,
    exclude: Iterable[str] = ("fixups.yaml",),
    allow_empty: bool = False,
) -> Manifest:
    """The .yaml, .yml and .json files at `path`, and if `recursive` in the folders below it.

    Hidden files are left out, and so are the relative paths in `exclude`. A folder without
    objects is an error unless `allow_empty` is set.
    """
    if not os.path.isdir(path):
        raise RenderError("is not a folder", file=os.fspath(path))
    excluded = {os.path.normpath(name) for name in as_tuple(exclude)}
    found = {os.path.relpath(file, path): file for file in manifest_files(os.fspath(path))}
    names = [name for name in found if name not in excluded and (recursive or os.sep not in name)]
    return load(*(os.path.normpath(found[name]) for name in names), allow_empty=allow_empty)
