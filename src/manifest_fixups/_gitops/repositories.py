"""Finds the files of a repository or a chart, given its URL and a revision."""

from __future__ import annotations

import copy
import os
import re
import shutil
import tempfile
import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Generic, TypeVar

from manifest_fixups._errors import ConfigError, FixupError, RenderError
from manifest_fixups._gitops import fetching
from manifest_fixups._gitops.git import Git, is_checkout
from manifest_fixups._gitops.merge_base import base_tree
from manifest_fixups._gitops.named_remotes import UNNAMED, NamedRemotes, without_secrets
from manifest_fixups._gitops.tree import Tree, copy_files, files_in, mark_absent
from manifest_fixups._gitops.urls import (
    chart_repository,
    is_local,
    is_remote,
    repository_key,
    shown_url,
)
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.sandbox import Sandbox

Result = TypeVar("Result")


class Once(Generic[Result]):
    """Keeps each key's result, or its failure."""

    def __init__(self) -> None:
        self._locks: dict[Hashable, threading.Lock] = {}
        self._results: dict[Hashable, Result | FixupError] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._results

    def lock(self, key: Hashable) -> threading.Lock:
        return self._locks.setdefault(key, threading.Lock())

    def get(self, key: Hashable, work: Callable[[], Result]) -> Result:
        with self.lock(key):
            if key not in self._results:
                try:
                    self._results[key] = work()
                except FixupError as error:
                    self._results[key] = error
        if isinstance(result := self._results[key], FixupError):
            raise result
        return result


class Repositories:
    """The checkout, the folders that the user has mapped, and what has been fetched.

    Args:
        folder: A folder of the checkout.
        mapped: The folders of other repositories, by their URLs.
        scratch: Where all copies are kept.
        user: The context in which git and Helm have the user's credentials.
        sandbox: That of the renderers. Where it is open, any remote gets the credentials, and an
            app may name a repository on this machine that is not mapped.
    """

    def __init__(
        self, folder: str, mapped: Mapping[str, str], scratch: str, user: Context, sandbox: Sandbox
    ) -> None:
        if not os.path.isdir(folder):
            raise ConfigError("is no folder", file=folder)
        self.scratch, self.user, self._trusts_all = os.path.realpath(scratch), user, sandbox.is_open
        self.git_top = Git(folder, user).top()
        # A folder that is said to be a repository is one, also inside another's checkout.
        if os.path.realpath(folder) in map(os.path.realpath, mapped.values()):
            self.git_top = folder if is_checkout(folder) else None
        self.top = os.path.realpath(self.git_top or folder)
        self.git = Git(self.top, user)
        own = (self.top, *(self.git.remotes() if self.git_top else ()))
        self._folders = dict.fromkeys(map(repository_key, own), self.top)
        for url, path in mapped.items():
            if not os.path.isdir(path):
                raise ConfigError(f"is given for {shown_url(url)}, but is no folder", file=path)
            self._folders[repository_key(url)] = os.path.realpath(path)
        self._trees: Once[Tree] = Once()
        self._means_the_folder: Once[bool] = Once()
        self.named = NamedRemotes()
        self.built_charts: Once[None] = Once()  # The folders whose dependencies are fetched.
        self._base_checkout: Tree | None = None
        self._base: str | None = None

    @cached_property
    def working_tree(self) -> Tree:
        return self._copy_of(self.top)

    def is_own(self, url: str) -> bool:
        return self._folders.get(repository_key(url)) == self.top

    def base_at(self, ref: str) -> Tree:
        """Return the checkout at its merge base with `ref`. Its remotes get credentials."""
        commit = self.git.merge_base(ref)
        self._base_checkout = base_tree(self.git, commit, self.working_tree, self.new_folder())
        self._base = ref
        self.named.add_tree(self._base_checkout)
        return self._base_checkout

    def name_remotes(self, urls: Iterable[str], checkout: Tree) -> None:
        """Let the remotes of an app have credentials, if its `checkout` is the trusted base."""
        if checkout is self._base_checkout:
            for url in urls:
                self.named.add(url)

    def tree(self, url: str, revision: str, checkout: Tree, is_in_base: bool = False) -> Tree:
        """Return the files of a repository at a `revision`.

        `checkout` is the version of the user's own repository that HEAD and its branch mean.
        """
        key, revision = repository_key(url), revision or "HEAD"
        if is_in_base := is_in_base or checkout is self._base_checkout:
            self.named.add(url)
        folder = self._folders.get(key)
        if folder and self._means_the_folder.get(
            (key, revision), lambda: self._is_checked_out(folder, url, revision)
        ):
            if folder == self.top:
                return checkout
            tree = self._trees.get(folder, lambda: self._copy_of(folder))
        else:
            logs_in = bool(folder) or self.gets_credentials(url)
            # A pull request can point at its own branch, and list any repository as a submodule.
            for_submodules = self._trusts_all or is_in_base or (logs_in and folder != self.top)
            tree = self._trees.get(
                (key, revision, logs_in),
                lambda: self._fetched(url, revision, folder, logs_in, for_submodules),
            )
        if is_in_base:
            self.named.add_tree(tree)
        return tree

    def chart(self, url: str, name: str, version: str) -> Tree:
        logs_in = self.gets_credentials(chart_repository(url, name))

        def pull() -> Tree:
            try:
                context = self._for_fetching(logs_in)
                folder = fetching.pull_chart(url, name, version, self.new_folder(), context)
            except RenderError as error:
                raise RenderError(
                    error.message if logs_in else f"{error.message}\n{UNNAMED}"
                ) from None
            return Tree(folder, version, is_chart=True)

        return self._trees.get((url.rstrip("/"), name, version, logs_in), pull)

    def gets_credentials(self, url: str) -> bool:
        return self._trusts_all or url in self.named

    def new_folder(self) -> str:
        return tempfile.mkdtemp(dir=self.scratch)

    def without_copies(self, text: str) -> str:
        """Remove the folders of the temporary copies from a message or a path."""
        return re.sub(re.escape(self.scratch) + r"/tmp\w+/?", "", text)

    def shown(self, error: FixupError) -> FixupError:
        """Return a copy of an `error` whose paths are those of the repository."""
        error = copy.copy(error)
        error.message = self.without_copies(error.message)
        error.file = error.file and self.without_copies(error.file)
        error.transform = error.transform and self.without_copies(error.transform)
        return error

    def _is_checked_out(self, folder: str, url: str, revision: str) -> bool:
        """Say whether a `revision` means the files of a folder, and not those of a commit."""
        if folder == self.top and self.git_top:
            own = self.git.merged_branches(self._base)
            return revision == "HEAD" or revision.removeprefix("refs/heads/") in own
        return not _pins(Git(folder, self.user), url, revision)

    def _for_fetching(self, logs_in: bool) -> Context:
        if logs_in:
            return self.user
        return without_secrets(self.user).with_env({"HOME": self.new_folder()})

    def _exported(self, git: Git, commit: str) -> Tree:
        git.export(commit, folder := self.new_folder())
        return Tree(folder, commit)

    def _copy_of(self, source: str) -> Tree:
        git, folder = Git(source, self.user), self.new_folder()
        if not is_checkout(source):
            copy_files(source, files_in(source), folder)
            return Tree(folder)
        copy_files(source, git.working_files(), folder)
        for name, commit in git.submodules():
            if not is_checkout(os.path.join(source, name)):
                mark_absent(os.path.join(folder, name), commit)
        return Tree(folder, git.commit("HEAD"))

    def _fetched(
        self, url: str, revision: str, local: str | None, logs_in: bool, for_submodules: bool
    ) -> Tree:
        if local:
            git, branch = Git(local, self.user), revision.removeprefix("refs/heads/")
            # Argo CD sees a branch as the remote has it.
            if commit := git.commit(f"refs/remotes/origin/{branch}") or git.commit(revision):
                return self._exported(git, commit)
        advice = f"if it is on this machine, pass --repo {shown_url(url)}=FOLDER"
        if not (is_remote(url) or (is_local(url) and (local or self._trusts_all))):
            raise ConfigError(f"{shown_url(url)} is no repository that may be fetched; {advice}")
        folder = self.new_folder()
        try:
            commit = fetching.clone(url, revision, Git(folder, self._for_fetching(logs_in)))
            fetching.fetch_submodules(Git(folder, self._for_fetching(for_submodules)))
        except RenderError as error:
            advice = "fetch that revision into the checkout" if local else advice
            advice = advice if logs_in else UNNAMED
            problem = f"{shown_url(url)} cannot be fetched at {revision}; {advice}"
            raise RenderError(f"{problem}. {shown_url(error.message)}") from None
        shutil.rmtree(os.path.join(folder, ".git"))
        return Tree(folder, commit)


def _pins(git: Git, url: str, revision: str) -> bool:
    """Say whether a revision is a tag, a commit or a range, and so no branch."""
    if revision == "HEAD" or revision.startswith("refs/heads/"):
        return False
    if not is_checkout(git.folder):
        return False
    refs = git.answer("for-each-ref", "--format=%(refname)").splitlines()
    branch = re.compile(rf"refs/(heads|remotes/[^/]+)/{re.escape(revision)}")
    if any(map(branch.fullmatch, refs)):
        return False
    if fetching.looks_pinned(revision) or revision.startswith("refs/"):
        return True
    if f"refs/tags/{revision}" in refs:
        return True
    # A CI job's clone may lack the tag. Where the remote cannot be asked, a word is a branch.
    with suppress(RenderError):
        return revision not in ("main", "master") and revision in fetching.remote_tags(
            url, git.context
        )
    return False
