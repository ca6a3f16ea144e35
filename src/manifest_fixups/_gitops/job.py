"""One source of an app, with all that its render depends on."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from manifest_fixups._data import JsonObject
from manifest_fixups._gitops.app import App, text_at, texts_at
from manifest_fixups._gitops.choices import Setup
from manifest_fixups._gitops.remotes.remote import Remote
from manifest_fixups._gitops.repositories import Repositories
from manifest_fixups._gitops.tree import Tree, copy_files, is_below
from manifest_fixups._model import Manifest
from manifest_fixups.argocd._environment import BuildEnvironment, build_variables
from manifest_fixups.kube._cluster import Cluster
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.scratch import with_own_folder
from manifest_fixups.render._source import Inputs, expand_variables

FileSets = Sequence[tuple[Tree, frozenset[str]]]


@dataclass(frozen=True)
class Plan:
    """How to render a source.

    Args:
        render: Returns its objects.
        inputs: The files that it may read.
        fetched: After the render, the digest of each remote that it has read.
        fetches: It may need a remote.
        is_opaque: A program may fetch for it, so that its inputs are not all known.
        options: Those that it has from anywhere but its Application.
    """

    render: Callable[[], Manifest]
    inputs: FileSets
    fetched: Mapping[Remote, str] = field(default_factory=dict)
    fetches: bool = False
    is_opaque: bool = False
    options: object = None


@dataclass(frozen=True)
class Job:
    """One `source` of an `app`, at `path` in `tree`. `refs` are the trees that the app names."""

    app: App
    source: JsonObject = field(repr=False)
    tree: Tree
    path: str
    refs: Mapping[str, Tree]
    setup: Setup
    repositories: Repositories
    checkout: Tree
    fetched: dict[Remote, str] = field(default_factory=dict)

    def fetch(self, remote: Remote, is_in_base: bool = False) -> Tree:
        """Return the files of a remote, and note that the render depends on them."""
        tree = self.repositories.tree(remote, self.checkout, is_in_base)
        self.fetched[remote] = tree.digest_of(tree.everything)
        return tree

    def download(self, url: str) -> str:
        """Return the path of a file that has the content at a URL."""
        tree = self.fetch(Remote("file", url))
        return tree.path(tree.files[0])

    @cached_property
    def context(self) -> Context:
        """The context of the source's folder in its tree, which other renders share."""
        return self.setup.context.replace(folder=self.tree.path(self.path), root=self.tree.folder)

    @cached_property
    def environment(self) -> BuildEnvironment:
        """What Argo CD tells any renderer of the app."""
        return BuildEnvironment(
            instance_name=self.setup.instance_name(self.app),
            destination_namespace=self.app.namespace,
            project=text_at(self.app.spec, "project") or None,
            revision=self.tree.revision or None,
            source_path=text_at(self.source, "path") or None,
            repo_url=text_at(self.source, "repoURL") or None,
            target_revision=text_at(self.source, "targetRevision") or None,
            kube_version=self.setup.cluster.version,
            api_versions=self.setup.cluster.api_versions,
        )

    def has(self, *names: str) -> bool:
        return any(self.tree.below(os.path.join(self.path, name)) for name in names)

    def expand(self, text: str) -> str:
        return expand_variables(text, build_variables(self.environment))

    def cluster_for(self, options: JsonObject) -> Cluster:
        """Return the cluster with the version and the APIs that a source's `options` set."""
        given = self.setup.cluster
        apis = tuple(texts_at(options, "apiVersions")) or given.api_versions
        return Cluster(text_at(options, "kubeVersion") or given.version, apis)

    def files_at(self, path: str) -> tuple[Tree, frozenset[str]]:
        """Return the tree that an absolute `path` is in, and the files that the path leads to."""
        path = os.path.normpath(path)
        trees = (tree for tree in self.refs.values() if is_below(path, tree.folder))
        tree = next(trees, self.tree)
        return tree, tree.reached_from(os.path.relpath(path, tree.folder))

    def plan(self, inputs: Inputs, render: Callable[[FileSets], Manifest]) -> Plan:
        """Return the plan of a Source with these `inputs`. `render` gets them as files."""
        files = list(map(self.files_at, inputs.paths))
        if inputs.may_read_all:
            files.append((self.tree, self.tree.everything))
        mirrored = self.repositories.mirrors.files_in(self.checkout)
        may_use_mirrors = mirrored and (inputs.fetches or self.tree is not self.checkout)
        everything = [*files, (self.checkout, mirrored)] if may_use_mirrors else files
        is_opaque = inputs.fetches and inputs.may_read_all
        return Plan(lambda: render(files), everything, self.fetched, inputs.fetches, is_opaque)

    @contextmanager
    def private_copy(self, files: FileSets) -> Iterator[Context]:
        """Yield the context of the source's folder in a private copy of these `files`."""
        own = {name for tree, names in files if tree is self.tree for name in names}
        # Beside the other copies, its name is taken out of messages as theirs are.
        with tempfile.TemporaryDirectory(dir=self.repositories.scratch) as root:
            copy_files(self.tree.folder, own, root)
            yield self.in_copy(root)

    def in_copy(self, root: str) -> Context:
        """Return the context of the source's folder in a copy of its tree, open to writing."""
        folder, sandbox = os.path.normpath(f"{root}/{self.path}"), self.context.sandbox
        return self.context.replace(folder=folder, root=root, sandbox=sandbox.also_writing(root))

    @contextmanager
    def with_own_folders(self, context: Context) -> Iterator[Context]:
        """Yield the `context` with a sandbox that has the app's trees and an empty home."""
        trees = (self.tree, *self.refs.values())
        sandbox = context.sandbox.also_reading(*(tree.folder for tree in trees))
        with tempfile.TemporaryDirectory(dir=self.repositories.scratch) as home:
            yield with_own_folder(context.replace(sandbox=sandbox), home)
