"""`dump` and `dumps`: from a Manifest to its text."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable, Iterator
from typing import IO, Any

from manifest_fixups._model.io.writing import encoded, write_file
from manifest_fixups._model.manifest import Manifest, as_manifest
from manifest_fixups._model.resource import Resource
from manifest_fixups._yaml.stream import SEPARATOR


def dumps(manifest: Iterable[Resource]) -> str:
    """A `manifest` or a selection as text. What no transform changed is as it was read."""
    return "".join(pieces(manifest))


def dump(
    manifest: Iterable[Resource], target: str | os.PathLike[str] | IO[str] | IO[bytes]
) -> None:
    """Write `manifest` to `target`: an open file, or a path, which is replaced atomically."""
    file: Any = target
    if isinstance(target, (str, os.PathLike)):
        write_file(os.fspath(target), pieces(manifest))
    elif isinstance(target, io.TextIOBase) or hasattr(target, "encoding"):
        file.write(dumps(manifest))
    else:
        file.writelines(encoded(pieces(manifest)))


def pieces(resources: Iterable[Resource]) -> Iterable[str]:
    manifest = as_manifest(resources)
    if manifest._as_read:
        documents, restore = manifest._as_read
        if documents == [resource._document for resource in manifest]:
            return [restore("".join(_pieces(manifest)))]
    return _pieces(manifest)


def _pieces(manifest: Manifest) -> Iterator[str]:
    for position, resource in enumerate(manifest):
        lead = resource._lead
        if (
            not position
            and lead.startswith("---#")
            and resource.origin.line != resource._document.first_line + 1
        ):
            lead = "--- " + lead[3:]  # On the first line, kubectl needs the blank.
        if position and not lead.startswith("---"):
            yield SEPARATOR
        yield lead
        yield resource.text
    if manifest and manifest._tail and not manifest._tail.startswith("---"):
        yield SEPARATOR
    yield manifest._tail
