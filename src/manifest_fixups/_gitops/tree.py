"""A private copy of a repository at one revision.

Renderers never see the checkout itself. So they cannot change it, and they can read neither its
ignored files nor .git, where a CI job keeps its token.
"""

from __future__ import annotations

import errno
import gzip
import hashlib
import os
import re
import shutil
import threading
import zlib
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from manifest_fixups._errors import ConfigError, InputError, RenderError
from manifest_fixups.render._kustomize.files import KUSTOMIZATIONS

# This is the most that Helm unpacks of a chart.
_LARGEST_CHART = 100 << 20
# This file replaces a submodule that could not be copied, so that no app is rendered without it.
_ABSENT = ".absent-submodule.yaml"
_RENDERED_SUFFIXES = (".yaml", ".yml", ".json", ".jsonnet", ".libsonnet", ".gotmpl")
_Copier = Callable[..., object]
_LEAVES = "leads out of the repository, which a path or link may not"


class Tree:
    """The files in a `folder` at one revision. Paths are relative, and nothing writes to it."""

    def __init__(self, folder: str, revision: str = "") -> None:
        self.folder, self.revision = os.path.realpath(folder), revision
        self.files = sorted(files_in(self.folder))
        self.everything = frozenset(self.files)
        self._absent = [os.path.dirname(file) for file in self.files if file.endswith(_ABSENT)]
        self._digests: dict[str, str] = {}
        self._set_digests: dict[frozenset[str], str] = {}
        self._mentions: dict[tuple[str, str], bool] = {}
        self._reached: dict[str, frozenset[str]] = {}
        self._deferred: dict[str, Callable[[str], None]] = {}
        self._writing = threading.Lock()

    def defer(self, names: Iterable[str], write: Callable[[str], None]) -> None:
        """Have `write` replace each of these empty files with the real one, once that is read."""
        self._deferred = dict.fromkeys(names, write)

    def _complete(self, name: str) -> None:
        if name in self._deferred:
            with self._writing:
                if write := self._deferred.get(name):
                    write(name)
                    del self._deferred[name]

    def differences(self, other: Tree) -> set[str]:
        """Return the files that only one tree has, or that differ. A deferred file differs."""
        both = self.everything & other.everything
        changed = {n for n in both if n in self._deferred or self.digest(n) != other.digest(n)}
        return changed | (self.everything ^ other.everything)

    def path(self, relative: str) -> str:
        """Return a file's absolute path, or fail if it or a link on its way leaves the tree."""
        path = os.path.join(self.folder, relative)
        if "\0" in path or not is_below(os.path.realpath(path), self.folder):
            raise ConfigError(_LEAVES, file=relative)
        for name in self._absent:
            if is_below(os.path.normpath(relative), name):
                raise ConfigError(
                    f"is a submodule whose commit {self.content(f'{name}/{_ABSENT}').decode()} is"
                    " not here; run `git submodule update --init`, or fetch that commit into it",
                    file=name,
                )
        if self._deferred:
            self._complete(os.path.relpath(os.path.realpath(path), self.folder))
        return os.path.normpath(path)

    def below(self, relative: str) -> list[str]:
        """Return the file at a path, or all the files below the folder at that path."""
        if (relative := os.path.normpath(relative)) == ".":
            return self.files
        at = bisect_left(self.files, relative)
        if self.files[at : at + 1] == [relative]:
            return [relative]
        # "0" is the character after "/".
        start, end = (bisect_left(self.files, relative + character) for character in "/0")
        return self.files[start:end]

    @cached_property
    def folders(self) -> list[str]:
        """The folders that hold a file at any depth, in order and without the top."""
        inner = {os.path.dirname(name) for name in self.files} - {""}
        outer = {str(parent) for folder in inner for parent in PurePosixPath(folder).parents}
        return sorted(inner | outer - {"."})

    def reached_from(self, relative: str) -> frozenset[str]:
        """Return the files at or below a path, the links on its way, and what links lead to."""
        if relative not in self._reached:
            found: set[str] = set()
            waiting = [relative]
            for start in waiting:
                real = os.path.relpath(os.path.realpath(self.path(start)), self.folder)
                found.update(self._links_on_the_way(start) if self._links else ())
                new = [name for name in self.below(real) if name not in found]
                found.update(new)
                waiting += (name for name in new if name.endswith(_ABSENT))
                waiting += (name for name in new if name in self._links)
            self._reached[relative] = frozenset(found)
        return self._reached[relative]

    def _links_on_the_way(self, relative: str) -> Iterator[str]:
        """Yield each link that resolving a path passes, also within the targets of links."""
        seen, waiting = set(), [relative]
        for path in waiting:
            for step in (Path(path), *Path(path).parents):
                folder = os.path.realpath(os.path.join(self.folder, step.parent))
                name = os.path.relpath(os.path.join(folder, step.name), self.folder)
                if name in self._links and name not in seen:
                    seen.add(name)
                    waiting.append(os.path.join(os.path.dirname(name), self._links[name]))
                    yield name

    @cached_property
    def _links(self) -> dict[str, str]:
        paths = ((name, os.path.join(self.folder, name)) for name in self.files)
        return {name: os.readlink(path) for name, path in paths if os.path.islink(path)}

    def links_that_leave(self) -> set[str]:
        """Return the links that are absolute, or that pass above the top at any step."""
        joined = {n: os.path.join(os.path.dirname(n), to) for n, to in self._links.items()}
        return {n for n, to in joined.items() if os.path.normpath(to).split("/")[0] in ("", "..")}

    def content(self, name: str) -> bytes:
        """Return the bytes of a file, or for a link the path that it leads to."""
        self._complete(name)
        if os.path.islink(path := os.path.join(self.folder, name)):
            return os.fsencode(os.readlink(path))
        with open(path, "rb") as file:
            return file.read()

    def digest(self, name: str) -> str:
        if name not in self._digests:
            self._digests[name] = hashlib.sha256(self.content(name)).hexdigest()
        return self._digests[name]

    def digest_of(self, names: frozenset[str]) -> str:
        if names not in self._set_digests:
            digests = [(name, self.digest(name)) for name in sorted(names)]
            self._set_digests[names] = hashlib.sha256(ascii(digests).encode()).hexdigest()
        return self._set_digests[names]

    def mentions(self, name: str, pattern: str) -> bool:
        """Say whether a file matches a regular expression, also when packed or in UTF-16."""
        if (name, pattern) not in self._mentions:
            content = self.content(name)
            if name.endswith(".tgz"):
                with suppress(OSError, EOFError, zlib.error), gzip.open(self.path(name)) as file:
                    content = file.read(_LARGEST_CHART)
            found = re.search(os.fsencode(pattern), content.replace(b"\0", b""))
            self._mentions[name, pattern] = bool(found)
        return self._mentions[name, pattern]


def could_be_rendered(name: str, files: Collection[str]) -> bool:
    """Say whether a file is YAML, JSON or Jsonnet, or is in a chart or kustomization of `files`."""
    marks = (
        os.path.normpath(folder / mark)
        for folder in PurePosixPath(name).parents
        for mark in ("Chart.yaml", *KUSTOMIZATIONS)
    )
    return name.lower().endswith(_RENDERED_SUFFIXES) or any(mark in files for mark in marks)


def mark_absent(folder: str, commit: str) -> None:
    os.makedirs(folder, exist_ok=True)
    Path(folder, _ABSENT).write_text(commit[:12])


def is_below(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def files_in(folder: str) -> list[str]:
    """Return the relative paths of the files below a folder. A link counts as a file."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
        start = "" if parent == folder else os.path.relpath(parent, folder) + "/"
        found += [start + name for name in (*names, *links) if name != ".git"]
    return found


def copy_files(source: str, names: Iterable[str], target: str, copy: _Copier = shutil.copy) -> None:
    os.makedirs(target, exist_ok=True)
    # A file that git still lists may be behind what has become a link.
    source, folders = os.path.realpath(source), {"": True}
    for name in names:
        if (parent := os.path.dirname(name)) not in folders:
            path = os.path.join(source, parent)
            folders[parent] = os.path.realpath(path) == path
            if folders[parent]:
                os.makedirs(os.path.join(target, parent), exist_ok=True)
        if folders[parent]:
            _copy_file(source, name, target, copy)


def _copy_file(source: str, name: str, target: str, copy: _Copier) -> None:
    try:
        copy(f"{source}/{name}", f"{target}/{name}", follow_symlinks=False)
    except OSError as error:
        cause = error.strerror or error
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            problem = f"the repository cannot be copied to the temporary folder: {cause}"
            raise RenderError(f"{problem}; make room there, or name another in TMPDIR") from None
        raise InputError(f"cannot be read: {cause}", file=name) from None
