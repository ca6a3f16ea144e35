"""Finds the files of a repository or a chart, given its URL and a revision."""

from __future__ import annotations

import copy
import os
import re
import tempfile
from collections.abc import Iterable, Mapping
from functools import cached_property

from manifest_fixups._errors import ConfigError, FixupError, RenderError
from manifest_fixups._gitops.git import Git, has_history, is_checkout
from manifest_fixups._gitops.merge_base import base_tree
from manifest_fixups._gitops.once import Once
from manifest_fixups._gitops.remotes.fetcher import Access, Fetcher
from manifest_fixups._gitops.remotes.mirrors import Mirrors, from_mirror
from manifest_fixups._gitops.remotes.named import NamedRemotes, unnamed_advice
from manifest_fixups._gitops.remotes.remote import Remote
from manifest_fixups._gitops.remotes.versions import is_a_range, is_exact, newest_in_range
from manifest_fixups._gitops.tree import Tree, copy_files, files_in, mark_absent
from manifest_fixups._gitops.urls import (
    chart_repository,
    is_local,
    is_remote,
    repository_key,
    shown_url,
)
from manifest_fixups._gitops.whole_copies import WholeCopies
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.sandbox import Sandbox

_REFUSED = re.compile(
    r"(?i)\b40[134]\b|unauthori|authenticat|credential|denied|not allowed|not found"
)


class Repositories:
    """The checkout, the folders that the user has mapped, and what has been fetched.

    Args:
        folder: A folder of the checkout.
        mapped: The folders of other repositories, by their URLs.
        scratch: Where all copies are kept.
        user: The context in which git and Helm have the user's credentials.
        sandbox: That of the renderers. Where it is open, any remote gets the credentials, and an
            app may name a repository on this machine that is not mapped.
        fetcher: What fetches all others.
    """

    def __init__(
        self,
        folder: str,
        mapped: Mapping[str, str],
        scratch: str,
        user: Context,
        sandbox: Sandbox,
        fetcher: Fetcher,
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
        self.fetcher, self.mirrors = fetcher, Mirrors(self.top)
        self.mirrors.add(
            {url: os.path.realpath(path) for url, path in mapped.items() if not self.is_own(url)}
        )
        self.whole_copies = WholeCopies(self.new_folder)
        # These are copies of charts with their dependencies, and what was fetched for each.
        self.built_charts: Once[tuple[str, dict[Remote, str]]] = Once()
        self._base_checkout: Tree | None = None
        self._base: str | None = None

    @cached_property
    def working_tree(self) -> Tree:
        return self._copy_of(self.top)

    def add_settings(self, mirrors: Mapping[str, str], trusted_remotes: Iterable[str]) -> None:
        self.mirrors.add(mirrors)
        self.named.trusted += trusted_remotes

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

    def tree(self, remote: Remote, checkout: Tree, is_in_base: bool = False) -> Tree:
        """Return the files of a remote, from a folder or else from its server.

        `checkout` is the version of the user's own repository that HEAD and its branch mean.
        """
        is_in_base = is_in_base or checkout is self._base_checkout
        url = chart_repository(remote.url, remote.name) if remote.sort == "chart" else remote.url
        if is_in_base:
            self.named.add(url)
        if remote.sort == "git":
            tree = self._repository(
                remote._replace(revision=remote.revision or "HEAD"), checkout, is_in_base
            )
        elif path := self.mirrors.path_for(remote.url, checkout):
            tree = self._trees.get(
                (remote, path), lambda: from_mirror(remote, path, self.new_folder(), self.user)
            )
        else:
            tree = self._fetched(remote, Access(self.gets_credentials(url)))
        if is_in_base and tree is not checkout:
            self.named.add_tree(tree)
        return tree

    def _repository(self, remote: Remote, checkout: Tree, is_in_base: bool) -> Tree:
        key = repository_key(remote.url)
        folder = self._folders.get(key) or self.mirrors.path_for(remote.url, checkout)
        if folder and not os.path.isdir(folder := os.path.realpath(folder)):
            raise ConfigError(f"its mirror lacks {remote}; add a clone of it")
        if folder and self._means_the_folder.get(
            (folder, remote.revision), lambda: self._is_checked_out(folder, remote)
        ):
            if folder == self.top:
                return checkout
            return self._trees.get(folder, lambda: self._copy_of(folder))
        if folder and (commit := self._local_commit(Git(folder, self.user), remote, key)):
            return self._trees.get(commit, lambda: self._exported(Git(folder, self.user), commit))
        advice = f"if it is on this machine, pass --repo {shown_url(remote.url)}=FOLDER"
        if not (is_remote(remote.url) or (is_local(remote.url) and (folder or self._trusts_all))):
            problem = f"{shown_url(remote.url)} is no repository that may be fetched"
            raise ConfigError(f"{problem}; {advice}")
        logs_in = bool(folder) or self.gets_credentials(remote.url)
        # A pull request can point at its own branch, and list any repository as a submodule.
        for_submodules = self._trusts_all or is_in_base or (logs_in and folder != self.top)
        advice = "fetch that revision into the checkout" if folder else advice
        return self._fetched(remote, Access(logs_in, for_submodules), advice)

    def _local_commit(self, git: Git, remote: Remote, key: str) -> str:
        """Return the commit that a folder has for a revision, if it can tell."""
        revision = remote.revision
        if is_a_range(revision):
            # A CI job's clone may lack tags, so only a mirror answers for the server.
            if key in self._folders and not self.fetcher.is_offline:
                return ""
            if not (tags := git.answer("tag", "--list").split()):
                return ""
            revision = newest_in_range(tags, revision, self.user, remote.name)
        # Argo CD sees a branch as the remote has it.
        branch = revision.removeprefix("refs/heads/")
        return git.commit(f"refs/remotes/origin/{branch}") or git.commit(revision)

    def _fetched(self, remote: Remote, access: Access, advice: str = "") -> Tree:
        def fetch() -> Tree:
            try:
                return self.fetcher.fetch(remote, access)
            except RenderError as error:
                is_refused = not access.logs_in and _REFUSED.search(error.message)
                more = unnamed_advice(remote.url) if is_refused else advice
                raise RenderError(f"{error.message.rstrip()}\n{more}".rstrip()) from None

        url = repository_key(remote.url) if remote.sort == "git" else remote.url.rstrip("/")
        return self._trees.get((remote._replace(url=url), access.logs_in), fetch)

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

    def _is_checked_out(self, folder: str, remote: Remote) -> bool:
        """Say whether a revision means the files of a folder, and not those of a commit."""
        revision = remote.revision
        if folder == self.top and self.git_top:
            own = self.git.merged_branches(self._base)
            return revision == "HEAD" or revision.removeprefix("refs/heads/") in own
        if not is_checkout(folder):
            return not has_history(folder)
        if revision == "HEAD" or revision.startswith("refs/heads/"):
            return True
        refs = Git(folder, self.user).answer("for-each-ref", "--format=%(refname)").splitlines()
        branch = re.compile(rf"refs/(heads|remotes/[^/]+)/{re.escape(revision)}")
        if any(map(branch.fullmatch, refs)) or revision in ("main", "master"):
            return True
        is_pinned = is_exact(revision) or is_a_range(revision) or revision.startswith("refs/")
        # A CI job's clone may lack a tag. Where the remote cannot be asked, a word is a branch.
        return not (
            is_pinned
            or f"refs/tags/{revision}" in refs
            or revision in self.fetcher.tags(remote.url)
        )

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
