"""Fetches one revision of a git repository."""

import os
import re

from manifest_fixups._errors import ConfigError, RenderError
from manifest_fixups._gitops.git import Git
from manifest_fixups._gitops.remotes.remote import Offered, Remote, packed
from manifest_fixups._gitops.remotes.versions import HASH, is_a_range, newest_in_range
from manifest_fixups._gitops.tree import files_in
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.scratch import scratch_folder


def offered_by_git(remote: Remote, context: Context, for_submodules: Context) -> Offered:
    """Ask which commit a revision is. A commit is not asked for, since it cannot change."""
    revision = remote.revision
    if is_a_range(revision):
        revision = newest_in_range(remote_tags(remote.url, context), revision, context, remote.name)
    if not re.fullmatch(r"\w[^:\s]*", revision):
        raise ConfigError(f"{revision!r} is no branch, tag or commit")
    is_a_commit = len(revision) >= 40 and HASH.fullmatch(revision)
    refs = "" if is_a_commit else Git("/", context).run("ls-remote", "--", remote.url, revision)
    return Offered(refs or revision, lambda: _clone(remote.url, revision, context, for_submodules))


def remote_tags(url: str, context: Context) -> list[str]:
    lines = Git("/", context).run("ls-remote", "--tags", "--refs", "--", url).splitlines()
    return [line.partition("refs/tags/")[2] for line in lines]


def _clone(url: str, revision: str, context: Context, for_submodules: Context) -> tuple[str, bytes]:
    with scratch_folder() as folder:
        git = Git(folder, context)
        git.run("init", "-q")
        git.run("remote", "add", "--", "origin", url)
        try:
            git.run("fetch", "-q", "--depth=1", "origin", revision)
            revision = "FETCH_HEAD"
        except RenderError:
            # No server finds a commit by a short hash, and some do not by a whole one.
            if not HASH.fullmatch(revision):
                raise
            git.run("fetch", "-q", "--tags", "origin")
        git.run("checkout", "-q", "--detach", revision)
        if os.path.exists(os.path.join(folder, ".gitmodules")):
            Git(folder, for_submodules).run("submodule", "-q", "update", "--init", "--recursive")
        return git.run("rev-parse", "HEAD").strip(), packed(folder, files_in(folder))
