"""`load` and `loads`: from streams, files and folders to a Manifest."""

from __future__ import annotations

import os

from manifest_fixups._model.identity import Origin
from manifest_fixups._model.io.files import Source, manifest_files, name_of, read_source
from manifest_fixups._model.io.loader import Loader
from manifest_fixups._model.manifest import Manifest
from manifest_fixups._yaml.stream import check_size


def loads(text: str | bytes, *, name: str | None = None, allow_empty: bool = False) -> Manifest:
    """Read the stream `text`. `name` stands for it in origins and messages.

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
