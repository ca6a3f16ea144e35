"""Decides which remotes get the job's credentials: those that the base of a review names."""

import os
import re
import threading
from contextlib import suppress
from fnmatch import fnmatchcase

from manifest_fixups._errors import FixupError
from manifest_fixups._gitops.advice import lines_to_add
from manifest_fixups._gitops.tree import Tree
from manifest_fixups._gitops.urls import remote_base, repository_key, shown_url, url_steps
from manifest_fixups.render._helm.chart_files import dependency_repositories
from manifest_fixups.render._kustomize.files import KUSTOMIZATIONS, chart_entries, named_folders
from manifest_fixups.render._run.context import Context

# A helmfile can print any variable, and a CI job keeps its secrets in them.
_HARMLESS = re.compile(
    r"PATH|LANG|LC_.*|TZ|SSL_CERT_(FILE|DIR)|(?i:(https?|no)_proxy)|(HELM|HELMFILE|KUSTOMIZE|JSONNET)_BINARY"
    r"|HELMFILE_(ENVIRONMENT|FILE_PATH|RENDER_YAML|UPGRADE_NOTICE_DISABLED)"
    r"|MANIFEST_FIXUPS_(TIMEOUT|JOBS)|GOGC|GIT_SSL_CAINFO"
)
# git then uses neither this machine's repositories and settings, nor the keys that ssh would find.
_ANONYMOUS_GIT = {
    "GIT_ALLOW_PROTOCOL": "http:https:git",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_TERMINAL_PROMPT": "0",
}


class NamedRemotes:
    """The remotes of the base's apps, and those in the charts and kustomizations of its trees."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._keys: set[tuple[str, str]] = set()
        self.trusted: list[str] = []  # These are globs.
        self._bases: set[str] = set()
        self._is_read: dict[Tree, bool] = {}

    def add(self, url: str) -> None:
        self._keys.add(_key(url))

    def add_tree(self, tree: Tree) -> None:
        with self._lock:
            self._is_read.setdefault(tree, False)

    def __contains__(self, url: str) -> bool:
        if _key(url) in self._keys or any(_is_covered(url, glob) for glob in self.trusted):
            return True
        return _key(url) in self._read_trees()._keys

    def has_remote_base(self, entry: str) -> bool:
        """Say whether a kustomization of the base has this very entry, with its path and ref."""
        return entry in self._read_trees()._bases

    def _read_trees(self) -> "NamedRemotes":
        with self._lock:
            for tree in [tree for tree, is_read in self._is_read.items() if not is_read]:
                self._is_read[tree] = True
                for name in tree.files:
                    with suppress(FixupError):  # A file that cannot be read names nothing.
                        self._read_file(tree, name)
        return self

    def _read_file(self, tree: Tree, name: str) -> None:
        folder, file = os.path.split(name)
        if file == "Chart.yaml":
            self._keys.update(map(_key, dependency_repositories(tree.path(folder))))
        elif file in KUSTOMIZATIONS:
            self._keys.update(_key(chart.repo) for chart in chart_entries(tree.path(name)))
            for entry in named_folders(tree.path(name)):
                if base := remote_base(entry):
                    self._keys.add(_key(base.url))
                    self._bases.add(entry)


def _is_covered(url: str, glob: str) -> bool:
    """Say whether a glob matches a URL in any protocol. No star reaches across its host's end."""
    (host, *steps), (hosts, *globs) = (url_steps(text.lower()) for text in (url, glob))
    path, paths = ("/".join(parts).removesuffix(".git") for parts in (steps, globs))
    is_plain = re.fullmatch(r"[-\w.:]+", host) and ".." not in steps and "%" not in path
    is_weaker = url.startswith(("http://", "git://")) and glob.startswith(("https://", "ssh://"))
    return (
        bool(is_plain) and not is_weaker and fnmatchcase(host, hosts) and fnmatchcase(path, paths)
    )


def unnamed_advice(url: str) -> str:
    """Return what to say where a remote that got no credentials cannot be fetched."""
    lines = lines_to_add(trustedRemotes=[shown_url(url)])
    return (
        "it gets no credentials, since the base does not name it;"
        f" if you trust the author pass --trust, or in the base {lines}"
    )


def _key(url: str) -> tuple[str, str]:
    """Return a repository's key with its port, since another port may be another server."""
    port = re.match(r"(?:https?|oci)://[^/]*:(\d+)(?:/|$)", url)
    return repository_key(url.removeprefix("oci://")), port[1] if port else ""


def without_secrets(context: Context) -> Context:
    """Return the `context` with none but the harmless variables, and so without a home folder."""
    env = {name: value for name, value in context.env.items() if _HARMLESS.fullmatch(name)}
    return context.replace(env=env | _ANONYMOUS_GIT)
