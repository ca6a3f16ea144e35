"""What the user of `apps` or `review` has chosen, and the surroundings that follow from it."""

from __future__ import annotations

import math
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property

from manifest_fixups._errors import ConfigError
from manifest_fixups._gitops.app import App
from manifest_fixups._gitops.named_remotes import without_secrets
from manifest_fixups.argocd._sidecar import Sidecar
from manifest_fixups.kube._cluster import Cluster
from manifest_fixups.options import as_tuple, suggestion
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.sandbox import Sandbox, files_named_in, needed_paths

# The loader of programs and git's helpers are in these.
_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/libexec")


@dataclass(frozen=True)
class Choices:
    """The arguments of `applications`, and those for the helmfile of a checkout without apps."""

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
    uses_cache: bool = True
    helmfile_args: Sequence[str] = ()

    @classmethod
    def of_arguments(
        cls,
        files: Iterable[str | os.PathLike[str]],
        checkout: str | os.PathLike[str],
        repos: Mapping[str, str | os.PathLike[str]] | None,
        clusters: str | os.PathLike[str] | None,
        *,
        apps: Iterable[str],
        skip_apps: Iterable[str],
        kube_version: str | None,
        api_versions: Iterable[str],
        kustomize_options: Iterable[str],
        plugin_names: Iterable[str],
        jobs: int | None = None,
    ) -> Choices:
        """Return the choices for the arguments that `applications` and `review` share."""
        return cls(
            files=[os.fspath(file) for file in files],
            checkout=os.fspath(checkout),
            repos={url: os.fspath(folder) for url, folder in (repos or {}).items()},
            apps=as_tuple(apps),
            skip_apps=as_tuple(skip_apps),
            clusters=[os.fspath(clusters)] if clusters else [],
            kube_version=kube_version,
            api_versions=as_tuple(api_versions),
            kustomize_options=as_tuple(kustomize_options),
            plugin_names=as_tuple(plugin_names),
            jobs=jobs,
        )

    def is_chosen(self, name: str) -> bool:
        is_named = any(fnmatchcase(name, glob) for glob in self.apps or ["*"])
        return is_named and not self.is_skipped(name)

    def is_skipped(self, name: str) -> bool:
        return any(fnmatchcase(name, glob) for glob in self.skip_apps)

    def require_matches(self, names: Collection[str]) -> None:
        """Fail if a glob of `apps` matches none of the `names`, since that is a typo."""
        for glob in self.apps:
            if not any(fnmatchcase(name, glob) for name in names):
                raise ConfigError(f"no app matches {glob!r}; {suggestion(glob, names)}")


@dataclass(frozen=True)
class Setup:
    """What Argo CD's operator would have decided, and so no file of the repository can.

    Args:
        user: The context of the user's own programs, such as git.
        sandbox: What the renderers may read, write and start.
        cluster: What they are told of the cluster.
        choices: The rest of what the user has chosen.
        build_options: The `kustomize.buildOptions` of argocd-cm, by kustomize's version.
        namespace: Argo CD's own, if that is known.
    """

    user: Context
    sandbox: Sandbox
    cluster: Cluster
    choices: Choices
    build_options: Mapping[str, str] = field(default_factory=dict)
    namespace: str = ""

    @classmethod
    def of(cls, choices: Choices, user: Context, sandbox: Sandbox) -> Setup:
        cluster = Cluster(choices.kube_version, tuple(choices.api_versions))
        return cls(user, sandbox, cluster.as_argocd_sees_it(), choices)

    def instance_name(self, app: App) -> str:
        """Return the name by which Argo CD tracks an app, which has any other namespace in it."""
        is_elsewhere = self.namespace and app.home not in ("", self.namespace)
        return f"{app.home}_{app.name}" if is_elsewhere else app.name

    @cached_property
    def context(self) -> Context:
        """The context of the renderers. Those that are confined get no secret in a variable."""
        start = self.user if self.sandbox.is_open else without_secrets(self.user)
        return start.replace(sandbox=self.sandbox)

    @cached_property
    def sidecar(self) -> Sidecar:
        """The settings with which the plugin's apps are rendered. No Argo CD waits for them."""
        options = Sidecar.from_environ(self.user.env).kustomize_options
        return replace(
            Sidecar.from_environ(self.context.env),
            kustomize_options=self.choices.kustomize_options or options,
            helmfile_args=self.choices.helmfile_args,
            time_budget=math.inf,
        )


def user_context() -> Context:
    """Return the context of this process, with the programs that its variables name."""
    # Helm lives for a moment, so it gains more from collecting its garbage seldom than it costs.
    env = {"GOGC": os.environ.get("GOGC", "400")}
    return Context.of_user(env, Sidecar.from_environ(os.environ).programs)


def pull_request_sandbox(user: Context, choices: Choices) -> Sandbox:
    """Return the sandbox for files that anyone may have written, which start only renderers."""
    context = without_secrets(user)
    programs = context.installed("/bin/sh", "grep", "git")
    named = files_named_in(" ".join(choices.helmfile_args))
    readable = [*needed_paths(context.env), *programs, *named]
    return Sandbox.confined_to(readable, [*programs, *_LIBRARIES])
