"""Asks git. Nothing here writes to the user's checkout."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from manifest_fixups._errors import ConfigError, RenderError
from manifest_fixups._gitops.tree import mark_absent
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.process import run
from manifest_fixups.render._run.scratch import scratch_folder

_BRANCH = re.compile("^refs/(heads|remotes/[^/]+)/")
_SUBMODULE, _LINK = "160000", "120000"


class Entry(NamedTuple):
    """A file, a link or a submodule of a commit."""

    name: str
    mode: str
    hash: str

    @property
    def is_a_submodule(self) -> bool:
        return self.mode == _SUBMODULE

    @property
    def is_a_link(self) -> bool:
        return self.mode == _LINK


@dataclass(frozen=True)
class Git:
    """git in one `folder`. For all but `run`, `answer` and `top`, that is a checkout's top."""

    folder: str
    context: Context

    def run(self, *words: str, stdin: bytes = b"", **env: str) -> str:
        context = self.context.with_env({"GIT_TERMINAL_PROMPT": "0", **env})
        argv = [context.find_program("git", "PATH"), "-C", self.folder, *words]
        return os.fsdecode(run(f"git {words[0]}", argv, context, stdin=stdin).stdout)

    def answer(self, *words: str) -> str:
        """Return what git prints, or nothing if it fails."""
        try:
            return self.run(*words).strip()
        except RenderError:
            return ""

    def top(self) -> str | None:
        """Return the top of the checkout that the folder is in, if it is in one."""
        try:
            return self.run("rev-parse", "--show-toplevel").removesuffix("\n")
        except RenderError:
            # Any other failure, such as another user's checkout, must not pass for a plain folder.
            real = Path(self.folder).resolve()
            if any((folder / ".git").exists() for folder in (real, *real.parents)):
                raise
            return None

    def remotes(self) -> list[str]:
        """Return the URL of each remote, both as it is written and as `insteadOf` rewrites it."""
        written = self.answer("config", "--get-regexp", r"^remote\..*\.(push)?url$").splitlines()
        used = self.answer("remote", "-v").splitlines()
        return [
            *(line.partition(" ")[2] for line in written),
            *(line.partition("\t")[2].rpartition(" (")[0] for line in used),
        ]

    def commit(self, revision: str) -> str:
        """Return the commit that a `revision` names, or nothing if the checkout lacks it."""
        name = f"{revision}^{{commit}}"
        return self.answer("rev-parse", "--verify", "-q", "--end-of-options", name)

    def merge_base(self, ref: str) -> str:
        if not (commit := self.commit(ref)):
            advice = "check its spelling, or fetch it"
            if self.commit(f"origin/{ref}"):
                advice = f"did you mean origin/{ref}?"
            raise ConfigError(f"the checkout has no branch, tag or commit {ref!r}; {advice}")
        if found := self.answer("merge-base", commit, "HEAD"):
            return found
        if self.answer("rev-parse", "--is-shallow-repository") == "true":
            raise ConfigError(
                f"the clone is shallow, and lacks its merge base with {ref!r}; run"
                " `git fetch --unshallow`, or set GitHub's fetch-depth or GitLab's GIT_DEPTH to 0"
            )
        raise ConfigError(f"HEAD and {ref!r} have no merge base, since they share no history")

    def merged_branches(self, base: str | None) -> set[str]:
        """Return the current branch, and those that it may be about to be merged into.

        That is the branch `base`. For a commit it is any branch that has it, and then as without
        a `base` also the default branch.
        """
        refs = [self.answer("symbolic-ref", "-q", "HEAD")]
        named = self.answer(
            "rev-parse",
            "--symbolic-full-name",
            "--verify",
            "-q",
            "--end-of-options",
            base or "HEAD",
        )
        if base and base != "HEAD" and _BRANCH.match(named):
            refs.append(named)
        else:
            refs += [
                "main",
                "master",
                self.answer("symbolic-ref", "-q", "refs/remotes/origin/HEAD"),
            ]
            if base and base != "HEAD":
                having = f"--contains={self.commit(base)}"
                refs += self.answer("for-each-ref", "--format=%(refname)", having).splitlines()
        return {_BRANCH.sub("", ref) for ref in refs if ref}

    def working_files(self) -> Iterator[str]:
        """Yield the files that a commit of everything would hold, with those of submodules."""
        if self.answer("config", "--bool", "core.sparseCheckout") == "true":
            problem = "the checkout is sparse, so its other files would seem to be deleted"
            raise ConfigError(f"{problem}; run `git sparse-checkout disable`")
        listed = self.run("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        for name in dict.fromkeys(filter(None, listed.split("\0"))):
            path = os.path.join(self.folder, name)
            if os.path.islink(path) or os.path.isfile(path):
                yield name
            elif is_checkout(path):
                inner = Git(path, self.context).working_files()
                yield from (os.path.join(name, file) for file in inner)

    def submodules(self) -> Iterator[tuple[str, str]]:
        """Yield the path and the commit of each submodule, as the index has them."""
        if os.path.exists(os.path.join(self.folder, ".gitmodules")):
            for entry in self.run("ls-files", "-z", "--stage").split("\0"):
                if entry.startswith(_SUBMODULE):
                    yield entry.partition("\t")[2], entry.split()[1]

    def entries(self, commit: str) -> list[Entry]:
        """Return the files, links and submodules of a `commit`. It reads none of them."""
        lines = (line.partition("\t") for line in self.run("ls-tree", "-rz", commit).split("\0"))
        return [Entry(name, facts.split()[0], facts.split()[2]) for facts, _, name in lines if name]

    def changed_since(self, commit: str) -> set[str]:
        """Return the files of a `commit` that the working tree has changed or removed."""
        with self._with_index_of(commit) as git:
            git.run("update-index", "-q", "--ignore-submodules", "--refresh")
            listed = git.run("diff-files", "-z", "--name-only", "--ignore-submodules")
        return set(filter(None, listed.split("\0")))

    def export(self, commit: str, target: str) -> None:
        """Write all files of a `commit`, also those that `git archive` would leave out."""
        entries = self.entries(commit)
        self.export_files(commit, [e.name for e in entries if not e.is_a_submodule], target)
        self.export_submodules(entries, target)

    def export_files(self, commit: str, names: Collection[str], target: str) -> None:
        """Write some files of a `commit`. A partial clone fetches these, and no others."""
        os.makedirs(target, exist_ok=True)
        if not names:
            return
        with self._with_index_of(commit) as git:
            listed = b"".join(os.fsencode(name) + b"\0" for name in names)
            # With the checkout as its work tree, git would apply that one's .gitattributes too.
            git.run("checkout-index", "-f", "-z", "--stdin", stdin=listed, GIT_WORK_TREE=target)

    def export_submodules(self, entries: Iterable[Entry], target: str) -> None:
        if os.path.exists(os.path.join(target, ".gitmodules")):
            for entry in (entry for entry in entries if entry.is_a_submodule):
                self._export_submodule(entry.name, entry.hash, os.path.join(target, entry.name))

    @contextmanager
    def _with_index_of(self, commit: str) -> Iterator[Git]:
        """Yield git with an index of its own, which holds a `commit`."""
        with scratch_folder() as scratch:
            context = self.context.with_env({"GIT_INDEX_FILE": os.path.join(scratch, "index")})
            git = Git(self.folder, context)
            git.run("read-tree", "--no-sparse-checkout", commit)
            yield git

    def _export_submodule(self, name: str, commit: str, target: str) -> None:
        checked_out = Git(os.path.join(self.folder, name), self.context)
        # git also keeps the history of a submodule that has been removed.
        history = os.path.join(
            self.folder, self.answer("rev-parse", "--git-path", f"modules/{name}")
        )
        for_history = self.context.with_env({"GIT_DIR": history, "GIT_WORK_TREE": self.folder})
        removed = Git(self.folder, for_history)
        if is_checkout(checked_out.folder) and checked_out.commit(commit):
            checked_out.export(commit, target)
        elif removed.commit(commit):
            removed.export(commit, target)
        else:
            mark_absent(target, commit)


def is_checkout(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, ".git"))


def has_history(folder: str) -> bool:
    """Say whether a folder is a bare repository, as `git clone --mirror` makes it."""
    return all(os.path.exists(os.path.join(folder, name)) for name in ("HEAD", "objects"))
