"""Reads a folder of plain manifests as Argo CD's own directory renderer does, or refuses it."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from manifest_fixups._data import mapping_at
from manifest_fixups._errors import ConfigError, InputError
from manifest_fixups._model import Manifest, load
from manifest_fixups._model.files import SUFFIXES, confined, loads_data, read_text
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._source.sources import DirectorySource
from manifest_fixups.render._source.values_globs import without_braces

_SKIP_MARKER = "+argocd:skip-file-rendering"
_KIND = re.compile(r"""(?m)^(?:---\s+)?(?:\{.*?)?["']?kind["']?\s*:""")


def read_directory(source: DirectorySource, context: Context) -> Manifest:
    ours = {os.path.realpath(path) for path in source.not_manifests}
    manifests, skipped = [], []
    for path in _candidates(context.folder, source):
        if not _is_chosen(os.path.relpath(path, context.folder or "."), source):
            continue
        if os.path.realpath(confined(path, context.root)) in ours or not os.path.isfile(path):
            continue
        if path.endswith(".jsonnet"):
            remedy = "let Argo CD render this app itself, or move the file out of its folder"
            raise InputError(f"Jsonnet is not supported; {remedy}", file=path)
        if _SKIP_MARKER in (text := read_text(path)):
            continue
        if not _is_meant_as_manifest(path, text):
            skipped.append(path)
        elif path.endswith(SUFFIXES):
            manifests.append(path)
        else:
            problem = "Argo CD reads only names that end in lower case"
            raise InputError(f"{problem}; rename the file, or remove it", file=path)
    manifest = load(*manifests, allow_empty=True)
    for path in skipped:
        manifest.warn(f"{path} is no manifest, and is skipped as Argo CD would skip it")
    return manifest


def _is_chosen(path: str, source: DirectorySource) -> bool:
    def matches(glob: str) -> bool:
        return any(fnmatchcase(path, each) for each in without_braces(glob))

    if source.is_native and not path.endswith((*SUFFIXES, ".jsonnet")):
        return False
    return not matches(source.exclude) and (not source.include or matches(source.include))


def _candidates(folder: str, source: DirectorySource) -> Iterator[str]:
    for name in sorted(os.listdir(folder or ".")):
        path = os.path.join(folder, name)
        if not os.path.isdir(path):
            # The files that override an Application's source are no manifests.
            is_override = name.startswith(".argocd-source")
            if name.lower().endswith((*SUFFIXES, ".jsonnet")) and not is_override:
                yield path
        elif source.recurse and os.path.islink(path):
            if source.is_native:
                continue
            problem = "Argo CD does not follow a link to a folder"
            raise InputError(f"{problem}; remove it, or use an add step in fixups.yaml", file=path)
        elif source.recurse and name != ".git":
            yield from _candidates(path, source)


def _is_meant_as_manifest(path: str, text: str) -> bool:
    """Such a file has to be valid. Argo CD asks that of every JSON file."""
    has_the_words = all(word in text for word in ("apiVersion:", "kind:", "metadata:"))
    if path.endswith(".json") or has_the_words or _KIND.search(text):
        return True
    # The words are spelt otherwise in JSON under a YAML name, and behind an indent or quotes.
    try:
        return "kind" in text and any("kind" in mapping_at(each) for each in loads_data(text))
    except ConfigError:
        return all(re.search(rf"""{key}["']\s*:""", text) for key in ("apiVersion", "kind"))
