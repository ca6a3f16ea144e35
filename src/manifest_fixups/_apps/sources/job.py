"""One source of an app, with all that its render depends on."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from manifest_fixups._apps.app import App, text_at, texts_at
from manifest_fixups._apps.repos.repositories import Repositories
from manifest_fixups._apps.repos.tree import Tree
from manifest_fixups._data import JsonObject
from manifest_fixups._model import Manifest
from manifest_fixups.render._source.sources import Programs

_VARIABLE = re.compile(r"\$(?:\{([^}]*)\}|([-*#$@!?0-9]|\w+))", re.ASCII)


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
