"""Where a renderer runs that writes to its files, or that the files can steer."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from manifest_fixups._apps.repos.named_remotes import without_secrets
from manifest_fixups._apps.repos.tree import copy_files
from manifest_fixups._apps.sources.job import Job
from manifest_fixups.argocd._sidecar.readable import readable_paths
from manifest_fixups.argocd._sidecar.settings import Sidecar
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.sandbox import Sandbox

# The loader of programs and git's helpers are in these.
_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/libexec")


@contextmanager
def private_copy(job: Job, files: Iterable[str]) -> Iterator[Context]:
    """The context of the source's folder in a copy of these files, which no other render sees."""
    # Beside the other copies, its name is taken out of messages as theirs are.
    with tempfile.TemporaryDirectory(dir=os.path.dirname(job.tree.folder)) as root:
        copy_files(job.tree.folder, files, root)
        yield Context.current().replace(folder=os.path.normpath(f"{root}/{job.path}"), root=root)


def distrusted(context: Context, job: Job) -> Context:
    """Return a context whose programs get no secret, and can start only what a render needs."""
    given = job.setup.programs
    names = (given.helm, given.helmfile, given.kustomize, "/bin/sh", "grep", "git")
    found = filter(None, (shutil.which(name, path=context.env.get("PATH")) for name in names))
    # The plugin completes this sandbox with the folders that it makes.
    sandbox = replace(Sandbox.open(), programs=(*found, *_LIBRARIES))
    return without_secrets(context).replace(sandbox=sandbox)


@contextmanager
def sandboxed(context: Context, job: Job, renderers: Sequence[str]) -> Iterator[Context]:
    """Yield the context in which `renderers` run on files that may not be trusted."""
    if job.setup.is_trusted:
        yield context
        return
    context = distrusted(context, job)
    shared = readable_paths(Sidecar.from_environ(context.env), context.env, [])
    readable = (*shared, *(tree.folder for tree in job.refs.values()))
    # Our stand-in for Helm under kustomize is a Python program.
    programs = (*(context.sandbox.programs or ()), sys.executable)
    with tempfile.TemporaryDirectory(dir=os.path.dirname(job.tree.folder)) as home:
        sandbox = Sandbox.confined_to((str(context.root), home), readable, programs)
        # What the user's own wrapper script starts cannot be foreseen, so the files are checked.
        if any(_is_script(name, context) for name in renderers):
            sandbox = replace(sandbox, is_enforced=False)
        yield context.replace(sandbox=sandbox).with_env({"HOME": home, "TMPDIR": home})


def _is_script(program: str, context: Context) -> bool:
    with open(shutil.which(program, path=context.env.get("PATH")) or os.devnull, "rb") as file:
        return file.read(2) == b"#!"
