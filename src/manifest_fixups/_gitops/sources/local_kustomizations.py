"""Rewrites a copy of a kustomization so that it needs no server, no credentials and no key."""

import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from manifest_fixups._data import JsonValue, mapping_at
from manifest_fixups._errors import ConfigError, FixupError
from manifest_fixups._gitops.job import Job
from manifest_fixups._gitops.remotes.remote import Remote
from manifest_fixups._gitops.sources.encrypted import without_ksops
from manifest_fixups._gitops.tree import copy_files, is_below
from manifest_fixups._gitops.urls import remote_base
from manifest_fixups._model import loads
from manifest_fixups._model.files import first_value_of, read_text
from manifest_fixups._yaml.verified import write
from manifest_fixups.render._kustomize.files import (
    FOLDER_KEYS,
    chart_entries,
    kustomizations_in,
    named_folders,
)
from manifest_fixups.render._run.context import Context

_MOST_REMOTE_BASES = 100
# Below these keys a string is a file, which kustomize also takes from a URL.
_FILE_KEYS = (
    *("path", "crds", "configurations", "patchesstrategicmerge"),
    *("files", "envs", "env", "valuesfile", "additionalvaluesfiles"),
)
# Below these a kustomization has the user's own keys.
_FREE_KEYS = ("valuesinline", "labels", "annotations", "commonlabels", "commonannotations")
_URL = re.compile(r"([-\w.]+=)?(https?://\S+)")
_IS_GIT = re.compile(r"\.git\b|[^:]//|[?&](ref|version)=|^(?!https?://)")


def has_a_base_in_the_checkout(job: Job, paths: Sequence[str]) -> bool:
    """Say whether a kustomization at one of the `paths` names the user's repository by its URL."""
    files = (file for path in paths for file in kustomizations_in(path, job.context))
    bases = (remote_base(entry) for file in files for entry in named_folders(file))
    return any(base and job.repositories.is_own(base.url) for base in bases)


def make_local(job: Job, context: Context, with_charts: bool) -> None:
    """Bring remote bases, files and charts into the copy of the `context`, and replace ksops."""
    copies = _Copies(job, str(context.root))
    waiting = [os.path.realpath(context.folder)]
    for folder in waiting:
        for file in kustomizations_in(folder, context):
            content = mapping_at(first_value_of(file))
            changed = without_ksops(copies.replace_urls(content, "", folder), folder, context)
            if changed != content:
                Path(file).write_text(write(changed), "utf-8")
            if with_charts:
                _pull_charts(job, file, str(context.root))
            paths = (os.path.join(folder, entry) for entry in named_folders(file))
            inner = (os.path.realpath(context.confined(p)) for p in paths if os.path.isdir(p))
            waiting += (path for path in inner if path not in waiting)


def _pull_charts(job: Job, kustomization: str, root: str) -> None:
    for chart in chart_entries(kustomization):
        is_inside = is_below(os.path.realpath(chart.folder), root)
        if chart.repo and is_inside and not os.path.lexists(chart.folder):
            tree = job.fetch(Remote("chart", chart.repo, chart.version, chart.name))
            copy_files(tree.folder, tree.files, chart.folder)


class _Copies:
    """The remote bases and files that one render has been given, below its `root`."""

    def __init__(self, job: Job, root: str) -> None:
        self._job, self._root = job, root
        self._repositories: dict[Remote, str] = {}
        self._numbers = count(1)

    def replace_urls(self, value: JsonValue, key: str, folder: str) -> JsonValue:
        """Return a `value` below a `key` of the kustomization in `folder`, with local paths."""
        if isinstance(value, dict) and key not in _FREE_KEYS:
            return {k: self.replace_urls(item, k.lower(), folder) for k, item in value.items()}
        if isinstance(value, list):
            return [self.replace_urls(item, key, folder) for item in value]
        if not isinstance(value, str):
            return value
        if key in FOLDER_KEYS and not os.path.lexists(os.path.join(folder, value)):
            return self._base_or_file(value, folder)
        return self._file(value, folder) if key in _FILE_KEYS else value

    def _base_or_file(self, entry: str, folder: str) -> str:
        if not (base := remote_base(entry)):
            return self._file(entry, folder)
        # kustomize tries a URL as a file first. A plain page of a repository is no manifest.
        if not _IS_GIT.search(entry) and not self._job.repositories.is_own(base.url):
            with suppress(FixupError):
                loads(read_text(self._job.download(entry)))
                return self._file(entry, folder)
        remote = Remote("git", base.url, base.revision)
        tree = self._job.fetch(remote, self._job.repositories.named.has_remote_base(entry))
        if remote not in self._repositories:
            if len(self._repositories) >= _MOST_REMOTE_BASES:
                raise ConfigError(f"it has over {_MOST_REMOTE_BASES} remote bases")
            self._repositories[remote] = self._new_folder(self._root)
            copy_files(tree.folder, tree.files, self._repositories[remote])
        inside = os.path.relpath(tree.path(base.path), tree.folder)
        return os.path.relpath(os.path.join(self._repositories[remote], inside), folder)

    def _file(self, entry: str, folder: str) -> str:
        if not (found := _URL.fullmatch(entry)):
            return entry
        # It has to be below the kustomization, and its name may become a key of a ConfigMap.
        copy = shutil.copy(self._job.download(found[2]), self._new_folder(folder))
        return (found[1] or "") + os.path.relpath(copy, folder)

    def _new_folder(self, parent: str) -> str:
        """Make a folder whose name is the same in each run, since messages may show it."""
        while os.path.lexists(folder := os.path.join(parent, f".remote-{next(self._numbers)}")):
            pass
        os.mkdir(folder)
        return folder
