"""What the user of `apps` or `review` has chosen."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from manifest_fixups._errors import ConfigError
from manifest_fixups._gitops.app import ARGOCD_KINDS, GROUP
from manifest_fixups._gitops.job import Setup
from manifest_fixups.argocd._sidecar import Sidecar
from manifest_fixups.kube._schema.schemas import all_kinds, table_version
from manifest_fixups.kube._validate.served import unserved
from manifest_fixups.options import suggestion
from manifest_fixups.render._helm.charts import require_version_text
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
        require_version_text(self.kube_version)
        given = self.kube_version or table_version()
        if not (version := re.fullmatch(r"v?1\.(\d{1,4})(\.\d+)?([+-].*)?", given)):
            raise ConfigError(f"{given!r} is no Kubernetes version such as 1.34")
        sidecar = Sidecar.from_environ(Context.current().env)
        programs = Programs(
            helm=sidecar.helm,
            helmfile=sidecar.helmfile,
            kustomize=sidecar.kustomize,
            timeout=sidecar.timeout,
            kube_version=f"1.{version[1]}{version[2] or '.0'}",
            api_versions=tuple(sorted({*_served(int(version[1])), *self._more_apis()})),
        )
        options = self.kustomize_options or sidecar.kustomize_options
        return Setup(programs, options, self.plugin_names, helmfile_args, is_trusted)

    def _more_apis(self) -> Iterator[str]:
        """A chart may ask for a kind's group and version alone."""
        for each in (word for words in self.api_versions for word in words.split(",")):
            yield from (each, re.sub(r"/[A-Z]\w*$", "", each))


def _served(minor: int) -> Iterator[str]:
    """Argo CD tells a chart each kind of the cluster, where Helm by itself tells only groups."""
    built_in = (each for each in all_kinds() if not unserved(*each, minor))
    for api_version, kind in (*built_in, *((f"{GROUP}/v1alpha1", each) for each in ARGOCD_KINDS)):
        yield from (api_version, f"{api_version}/{kind}")
