"""Asks git. Nothing here writes to the user's checkout."""

import os
from collections.abc import Iterator
from pathlib import Path

from manifest_fixups._errors import ConfigError, RenderError
from manifest_fixups._gitops.tree import mark_absent
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.process import find_program, run
from manifest_fixups.render._run.scratch import scratch_folder

_SUBMODULE = "160000 "


def git(folder: str, *words: str, **env: str) -> str:
    context = Context.current().with_env({"GIT_TERMINAL_PROMPT": "0", **env})
    argv = [find_program("git", "PATH", context), "-C", folder, *words]
    return os.fsdecode(run(f"git {words[0]}", argv, context).stdout)


def answer(folder: str, *words: str) -> str:
    """What git prints, or nothing where it fails."""
    try:
        return git(folder, *words).strip()
    except RenderError:
        return ""


def top_of(folder: str) -> str | None:
    """The root of the checkout that `folder` is in."""
    try:
        return git(folder, "rev-parse", "--show-toplevel").removesuffix("\n")
    except RenderError as error:
        # Any other failure, such as another user's checkout, must not pass for a plain folder.
        parents = (Path(folder).resolve(), *Path(folder).resolve().parents)
        if any((each / ".git").exists() for each in parents):
            raise error from None
        return None


def remotes_of(top: str) -> list[str]:
    """Both as they are written and as `insteadOf` rewrites them."""
    written = answer(top, "config", "--get-regexp", r"^remote\..*\.(push)?url$").splitlines()
    used = answer(top, "remote", "-v").splitlines()
    return [
        *(line.partition(" ")[2] for line in written),
        *(line.partition("\t")[2].rpartition(" (")[0] for line in used),
    ]


def commit_of(top: str, revision: str) -> str:
    """Empty where the checkout has no such commit."""
    return answer(top, "rev-parse", "--verify", "-q", "--end-of-options", f"{revision}^{{commit}}")


def merge_base(top: str, ref: str) -> str:
    if not (commit := commit_of(top, ref)):
        advice = "check its spelling, or fetch it"
        if commit_of(top, f"origin/{ref}"):
            advice = f"did you mean origin/{ref}?"
        raise ConfigError(f"the checkout has no branch, tag or commit {ref!r}; {advice}")
    if found := answer(top, "merge-base", commit, "HEAD"):
        return found
    if answer(top, "rev-parse", "--is-shallow-repository") == "true":
        raise ConfigError(
            f"the clone is shallow, and lacks its merge base with {ref!r}; run"
            " `git fetch --unshallow`, or set GitHub's fetch-depth or GitLab's GIT_DEPTH to 0"
        )
    raise ConfigError(f"HEAD and {ref!r} have no merge base, since they share no history")


def working_files(top: str) -> Iterator[str]:
    """What a commit of everything would hold, with the files of submodules."""
    if answer(top, "config", "--bool", "core.sparseCheckout") == "true":
        problem = "the checkout is sparse, so its other files would seem to be deleted"
        raise ConfigError(f"{problem}; run `git sparse-checkout disable`")
    listed = git(top, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in dict.fromkeys(filter(None, listed.split("\0"))):
        path = os.path.join(top, name)
        if os.path.islink(path) or os.path.isfile(path):
            yield name
        elif os.path.exists(os.path.join(path, ".git")):
            yield from (os.path.join(name, each) for each in working_files(path))


def submodules(top: str) -> Iterator[tuple[str, str]]:
    """Each one's path and commit, as the index has them."""
    if os.path.exists(os.path.join(top, ".gitmodules")):
        for entry in git(top, "ls-files", "-z", "--stage").split("\0"):
            if entry.startswith(_SUBMODULE):
                yield entry.partition("\t")[2], entry.split()[1]


def export(top: str, commit: str, folder: str) -> None:
    """Unlike `git archive`, this leaves out nothing that .gitattributes marks."""
    os.makedirs(folder, exist_ok=True)
    with scratch_folder() as scratch:
        index = os.path.join(scratch, "index")
        git(top, "read-tree", "--no-sparse-checkout", commit, GIT_INDEX_FILE=index)
        git(top, "checkout-index", "--all", f"--prefix={folder}/", GIT_INDEX_FILE=index)
    if not os.path.exists(os.path.join(folder, ".gitmodules")):
        return
    for entry in git(top, "ls-tree", "-rz", commit).split("\0"):
        if entry.startswith(_SUBMODULE):
            _export_submodule(top, entry.partition("\t")[2], entry.split()[2], folder)


def _export_submodule(top: str, name: str, commit: str, folder: str) -> None:
    """git keeps the history of a submodule that has been removed."""
    kept = os.path.join(top, answer(top, "rev-parse", "--git-path", f"modules/{name}"))
    home = os.path.join(top, name)
    if os.path.exists(os.path.join(home, ".git")) and commit_of(home, commit):
        return export(home, commit, os.path.join(folder, name))
    with Context.current().with_env({"GIT_DIR": kept, "GIT_WORK_TREE": top}).active():
        if commit_of(top, commit):
            return export(top, commit, os.path.join(folder, name))
    mark_absent(os.path.join(folder, name), commit)
