"""One source of an app, with all that its render depends on."""

from __future__ import annotations

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from manifest_fixups._data import JsonObject
from manifest_fixups._gitops.app import App, text_at, texts_at
from manifest_fixups._gitops.named_remotes import without_secrets
from manifest_fixups._gitops.repositories import Repositories
from manifest_fixups._gitops.tree import Tree, copy_files
from manifest_fixups._model import Manifest
from manifest_fixups.argocd._sidecar import Sidecar, readable_paths
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.sandbox import Sandbox
from manifest_fixups.render._source.sources import Programs

_VARIABLE = re.compile(r"\$(?:\{([^}]*)\}|([-*#$@!?0-9]|\w+))", re.ASCII)
# The loader of programs and git's helpers are in these.
_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/libexec")


@dataclass(frozen=True)
class Setup:
    """What Argo CD's operator would have decided, and so no file of the repository can.

    Args:
        programs: Those that render, and what they are told of the cluster.
        kustomize_options: Argo CD's `kustomize.buildOptions`.
        plugin_names: Further names under which our plugin is installed.
        helmfile_args: What every helmfile is rendered with.
        is_trusted: Whether the files may run programs, and read what is outside the repository.
    """

    programs: Programs
    kustomize_options: Sequence[str] = ()
    plugin_names: Sequence[str] = ()
    helmfile_args: Sequence[str] = ()
    is_trusted: bool = True


@dataclass(frozen=True)
class Job:
    """The `source` of an `app` is at `path` in `tree`. `refs` are the trees that it has named."""

    app: App
    source: JsonObject = field(repr=False)
    tree: Tree
    path: str
    refs: Mapping[str, Tree]
    setup: Setup
    repositories: Repositories
    checkout: Tree

    @property
    def folder(self) -> str:
        return self.tree.path(self.path)

    def has(self, *names: str) -> bool:
        return any(self.tree.below(os.path.join(self.path, name)) for name in names)

    @property
    def variables(self) -> dict[str, str]:
        """Argo CD's build environment."""
        given = {
            "NAME": self.app.name,
            "NAMESPACE": self.app.namespace or "",
            "PROJECT_NAME": text_at(self.app.spec, "project"),
            "REVISION": self.tree.revision,
            "REVISION_SHORT": self.tree.revision[:7],
            "REVISION_SHORT_8": self.tree.revision[:8],
            "SOURCE_PATH": text_at(self.source, "path"),
            "SOURCE_REPO_URL": text_at(self.source, "repoURL"),
            "SOURCE_TARGET_REVISION": text_at(self.source, "targetRevision"),
        }
        return {f"ARGOCD_APP_{name}": value for name, value in given.items()}

    def expand(self, text: str, more: Mapping[str, str] | None = None) -> str:
        """As in Argo CD, an unknown variable is empty, and `$$` is a dollar."""
        known = {**self.variables, **(more or {}), "$": "$"}
        return _VARIABLE.sub(lambda found: known.get(found[1] or found[2], ""), text)

    def programs_for(self, options: JsonObject) -> Programs:
        """A source's own versions win over the cluster's."""
        given = self.setup.programs
        return replace(
            given,
            kube_version=text_at(options, "kubeVersion") or given.kube_version,
            api_versions=tuple(texts_at(options, "apiVersions")) or given.api_versions,
        )


@dataclass(frozen=True)
class Plan:
    """How to `render` a source, and the files that this may read.

    With `reads_elsewhere`, it also fetches files of which nothing is known beforehand.
    """

    render: Callable[[], Manifest]
    inputs: Sequence[tuple[Tree, frozenset[str]]]
    reads_elsewhere: bool = False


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
