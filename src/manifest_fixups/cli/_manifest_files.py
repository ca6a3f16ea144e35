"""Tells a repository's manifests from its values files, patches and other YAML."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from manifest_fixups._data import mapping_at, strings_in
from manifest_fixups._errors import ConfigError, FixupError
from manifest_fixups._model.files import manifest_files, parts_of, read_text
from manifest_fixups.render._kustomize.files import KUSTOMIZATIONS

# An object may lack one of these by mistake, and a chart's values may have one by chance.
_KEYS = ("apiVersion", "kind", "metadata")
_KEY_IN_TEXT = re.compile(rf"""\b({"|".join(_KEYS)})["']?\s*:""")
# Under these keys a kustomization names whole objects.
_OF_OBJECTS = ("resources", "bases")
# A helmfile may be a template, so its lists of patches are found by their look.
_PATCH_LIST = re.compile(r"(?:strategicMergePatches|transformers):((?:\s*[-\[].*)+)")
_FILE_NAME, _COMMENT = re.compile(r"[\w./-]+\.ya?ml\b"), re.compile(r"(?<!\S)#.*")


def manifests_among(paths: Iterable[str]) -> tuple[list[str], int]:
    """Return the files at or below the `paths` that are manifests, and the number of the others.

    The kustomizations and helmfiles below the current folder say which files are patches.
    """
    parts = {os.path.realpath(path) for path in _parts_below(".")}
    files = [file for path in paths for file in manifest_files(path)]
    manifests = [
        file
        for file in files
        if file == "-" or (os.path.realpath(file) not in parts and _has_an_object(read_text(file)))
    ]
    return manifests, len(files) - len(manifests)


def _has_an_object(text: str) -> bool:
    try:
        documents = [value for value, _, _ in parts_of(text, may_repeat=True)]
    except ConfigError:
        # A manifest with a syntax error still has to be reported.
        return len(set(_KEY_IN_TEXT.findall(text))) > 1
    # A plain list of objects is a mistake too.
    items = (
        item for value in documents for item in (value if isinstance(value, list) else [value])
    )
    return any(len(mapping_at(item).keys() & _KEYS) > 1 for item in items)


def _parts_below(top: str) -> Iterator[str]:
    """Yield each kustomization, and the files that one or a helmfile uses as patches or data."""
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in names:
            path = os.path.join(folder, name)
            # The program whose file cannot be read says so itself.
            with suppress(FixupError):
                if name in KUSTOMIZATIONS:
                    yield path
                    yield from (os.path.join(folder, part) for part in _parts_of(read_text(path)))
                elif name.startswith("helmfile") or folder.endswith("helmfile.d"):
                    lists = _PATCH_LIST.findall(_COMMENT.sub("", read_text(path)))
                    listed = _FILE_NAME.findall("\n".join(lists))
                    yield from (os.path.join(folder, part) for part in listed)


def _parts_of(kustomization: str) -> Iterator[str]:
    for document, _, _ in parts_of(kustomization, may_repeat=True):
        for path, text in strings_in(mapping_at(document)):
            if path[0] not in _OF_OBJECTS and text.isprintable():
                yield text.rpartition("=")[2]  # A generator may name a file as KEY=FILE.
