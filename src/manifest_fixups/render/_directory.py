"""Plain manifests in a folder."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from manifest_fixups._data import mapping_at
from manifest_fixups._errors import ConfigError, InputError, RenderError
from manifest_fixups._model import Manifest, Origin, load
from manifest_fixups._model.files import SUFFIXES, confined, loads_data, manifest_files, read_text
from manifest_fixups.options import as_tuple
from manifest_fixups.render._jsonnet import Jsonnet
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._source import Inputs, without_braces

_SKIP_MARKER = "+argocd:skip-file-rendering"
_KIND = re.compile(r"""(?m)^(?:---\s+)?(?:\{.*?)?["']?kind["']?\s*:""")
_READ_BY_ARGOCD = (*SUFFIXES, ".jsonnet")


def folder(
    path: str | os.PathLike[str] = ".",
    *,
    recursive: bool = True,
    exclude: Iterable[str] = ("fixups.yaml",),
    allow_empty: bool = False,
) -> Manifest:
    """Read the .yaml, .yml and .json files at `path`, and if `recursive` those below it.

    Hidden files are left out, and so are the relative paths in `exclude`. A folder without
    objects is an error unless `allow_empty` is set.
    """
    if not os.path.isdir(path):
        raise RenderError("is not a folder", file=os.fspath(path))
    excluded = {os.path.normpath(name) for name in as_tuple(exclude)}
    found = {os.path.relpath(file, path): file for file in manifest_files(os.fspath(path))}
    names = [name for name in found if name not in excluded and (recursive or os.sep not in name)]
    return load(*(os.path.normpath(found[name]) for name in names), allow_empty=allow_empty)


@dataclass(frozen=True, kw_only=True)
class DirectorySource:
    """Plain manifests, which are read as Argo CD's own directory renderer reads them.

    Args:
        recurse: Read subfolders too.
        include: A glob for the files to read, by default all.
        exclude: A glob for the files to leave out.
        not_manifests: Files that configure the app, and are left out.
        jsonnet: How the Jsonnet files are evaluated.
        is_strict: Refuse the files and links that Argo CD would silently pass over.
    """

    recurse: bool = False
    include: str = ""
    exclude: str = ""
    not_manifests: Sequence[str] = ()
    jsonnet: Jsonnet = field(default_factory=Jsonnet)
    is_strict: bool

    def inputs(self, context: Context) -> Inputs:
        programs = (path for path in self._chosen(context) if path.endswith(".jsonnet"))
        imports = [file for path in programs for file in self.jsonnet.imports(path, context)]
        return Inputs([*self._candidates(context.folder), *imports])

    def render(self, context: Context) -> Manifest:
        manifests, programs, skipped = [], [], []
        for path in self._chosen(context):
            if path.endswith(".jsonnet"):
                programs.append(path)
                continue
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
        for path in programs:
            for resource in self.jsonnet.evaluate(path, context):
                resource._origin = Origin(path)
                manifest.add(resource)
        for path in skipped:
            manifest.warn(f"{path} is no manifest, and is skipped as Argo CD would skip it")
        return manifest

    def _chosen(self, context: Context) -> Iterator[str]:
        left_out = {os.path.realpath(path) for path in self.not_manifests}
        for path in self._candidates(context.folder):
            if self._is_chosen(os.path.relpath(path, context.folder or ".")):
                real = os.path.realpath(confined(path, context.root))
                if real not in left_out and os.path.isfile(path):
                    yield path

    def _is_chosen(self, path: str) -> bool:
        def matches(glob: str) -> bool:
            return any(fnmatchcase(path, plain) for plain in without_braces(glob))

        return not matches(self.exclude) and (not self.include or matches(self.include))

    def _candidates(self, folder: str) -> Iterator[str]:
        for name in sorted(os.listdir(folder or ".")):
            path = os.path.join(folder, name)
            if not os.path.isdir(path):
                has_suffix = (name.lower() if self.is_strict else name).endswith(_READ_BY_ARGOCD)
                # The files that override an Application's source are no manifests.
                if has_suffix and not name.startswith(".argocd-source"):
                    yield path
            elif self.recurse and not os.path.islink(path):
                if name != ".git":
                    yield from self._candidates(path)
            elif self.recurse and self.is_strict:
                problem = "Argo CD does not follow a link to a folder"
                remedy = "remove it, or use an add step in fixups.yaml"
                raise InputError(f"{problem}; {remedy}", file=path)


def _is_meant_as_manifest(path: str, text: str) -> bool:
    """Say whether Argo CD takes a file for a manifest, so that it has to be valid."""
    has_the_words = all(word in text for word in ("apiVersion:", "kind:", "metadata:"))
    if path.endswith(".json") or has_the_words or _KIND.search(text):
        return True
    # The words are spelt otherwise in JSON under a YAML name, and behind an indent or quotes.
    try:
        return "kind" in text and any(
            "kind" in mapping_at(document) for document in loads_data(text)
        )
    except ConfigError:
        return all(re.search(rf"""{key}["']\s*:""", text) for key in ("apiVersion", "kind"))
