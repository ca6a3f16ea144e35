"""What the user of `apps` or `review` has chosen."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from manifest_fixups._errors import ConfigError
from manifest_fixups._gitops.job import Setup
from manifest_fixups.argocd._sidecar import Sidecar
from manifest_fixups.kube._cluster import Cluster
from manifest_fixups.options import suggestion
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._source.sources import Programs


@dataclass(frozen=True)
class Choices:
    """These are the arguments of `applications` that have the same names."""

    files: Sequence[str] = ()
    checkout: str = "."
    repos: Mapping[str, str] = field(default_factory=dict)
    apps: Sequence[str] = ()
    skip_apps: Sequence[str] = ()
    clusters: Sequence[str] = ()
    kube_version: str | None = None
    api_versions: Sequence[str] = ()
    kustomize_options: Sequence[str] = ()
    plugin_names: Sequence[str] = ()
    jobs: int | None = None

    def is_chosen(self, name: str) -> bool:
        is_skipped = any(fnmatchcase(name, glob) for glob in self.skip_apps)
        return not is_skipped and any(fnmatchcase(name, glob) for glob in self.apps or ["*"])

    def require_matches(self, names: Collection[str]) -> None:
        """A misspelt name must not pass for an app that is fine."""
        for glob in self.apps:
            if not any(fnmatchcase(name, glob) for name in names):
                raise ConfigError(f"no app matches {glob!r}; {suggestion(glob, names)}")

    def setup(self, is_trusted: bool = True, helmfile_args: Sequence[str] = ()) -> Setup:
        cluster = Cluster(self.kube_version, tuple(self.api_versions)).as_argocd_sees_it()
        sidecar = Sidecar.from_environ(Context.current().env)
        programs = Programs(
            helm=sidecar.helm,
            helmfile=sidecar.helmfile,
            kustomize=sidecar.kustomize,
            timeout=sidecar.timeout,
            kube_version=cluster.version,
            api_versions=cluster.api_versions,
        )
        options = self.kustomize_options or sidecar.kustomize_options
        return Setup(programs, options, self.plugin_names, helmfile_args, is_trusted)
