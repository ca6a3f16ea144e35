"""What an app asks to have rendered. The folder that it is about is the Context's."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from manifest_fixups._data import JsonObject
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.process import DEFAULT_TIMEOUT


@dataclass(frozen=True, kw_only=True)
class Programs:
    """What to run, for how long each, and what it is told of the cluster."""

    helm: str = "helm"
    helmfile: str = "helmfile"
    kustomize: str = "kustomize"
    timeout: float = DEFAULT_TIMEOUT
    kube_version: str | None = None
    api_versions: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class DirectorySource:
    """Plain manifests. The files in `not_manifests` configure the app, and are left out.

    `include` and `exclude` are Argo CD's globs. With `is_native`, the render stands for Argo CD's
    own, and so passes over what the plugin would refuse to overlook.
    """

    recurse: bool = False
    not_manifests: Sequence[str] = ()
    include: str = ""
    exclude: str = ""
    is_native: bool = False


@dataclass(frozen=True, kw_only=True)
class ChartSource:
    """A chart.

    Args:
        programs: What renders it.
        release: The name of the release.
        namespace: Its namespace.
        values: These win over the files. They may be YAML.
        values_files: Paths or URLs, from the weakest to the strongest.
        include_crds: Whether its crds/ folders are rendered.
        args: Further flags for Helm.
        is_native: It stands for Argo CD's own render, which keeps a CRD that comes twice.
        untrusted_args: Those of them that the app chose, whose files have to be in the repository.
        fetching: Gives the context for fetching dependencies, if that has further credentials.
    """

    programs: Programs
    release: str
    namespace: str | None
    values: JsonObject | str | None = None
    values_files: Sequence[str] = ()
    include_crds: bool = True
    args: Sequence[str] = ()
    is_native: bool = False
    untrusted_args: Sequence[str] = ()
    fetching: Callable[[Context], Context] | None = None


@dataclass(frozen=True, kw_only=True)
class KustomizeSource:
    """A kustomization. `args` and `inject_namespaces` are those of `render.kustomize`."""

    programs: Programs
    args: Sequence[str] = ()
    inject_namespaces: bool = False


@dataclass(frozen=True, kw_only=True)
class HelmfileSource:
    """A helmfile. `args`, and any further `options`, are those of `render.helmfile`."""

    programs: Programs
    args: Sequence[str] = ()
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def helm(self) -> str | None:
        """None where the arguments name their own."""
        names_one = any(word.startswith(("-b", "--helm-binary")) for word in self.args)
        return None if names_one else self.programs.helm


Source: TypeAlias = DirectorySource | ChartSource | KustomizeSource | HelmfileSource
