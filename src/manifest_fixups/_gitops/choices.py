"""What the user of `apps` or `review` has chosen, and the surroundings that follow from it."""

from __future__ import annotations

import math
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property

from manifest_fixups._data import JsonObject
from manifest_fixups._errors import ConfigError
from manifest_fixups._gitops.app import App
from manifest_fixups._gitops.remotes.named import without_secrets
from manifest_fixups.argocd._sidecar import Sidecar
from manifest_fixups.config._repository import ChartRoot, Plugin
from manifest_fixups.kube._cluster import Cluster
from manifest_fixups.options import as_tuple, suggestion
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.sandbox import Sandbox, files_named_in, needed_paths

FETCH_TIMEOUT = 300.0
# helmfile and plugins fetch by themselves. They then go through a proxy that cannot exist.
_OFFLINE = {
    "GIT_ALLOW_PROTOCOL": "file",
    **dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), "http://0.0.0.0:0"),
    **dict.fromkeys(("no_proxy", "NO_PROXY"), ""),
}
# The loader of programs and git's helpers are in these.
_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/libexec")


@dataclass(frozen=True)
class Choices:
    """The arguments of `applications` and `review`, and then what fixups.yaml adds to them."""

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
    environments: Sequence[str] = ()
    is_offline: bool = False
    fetch_timeout: float = FETCH_TIMEOUT

    environment: str = ""
    has_other_environments: bool = False
    feature_gates: Mapping[str, bool] = field(default_factory=dict)
    root_charts: Sequence[ChartRoot] = ()
    argocd_namespace: str | None = None
    plugins: Mapping[str, Plugin] = field(default_factory=dict)
    generators: Mapping[str, Sequence[JsonObject]] = field(default_factory=dict)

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
        environments: Iterable[str],
        offline: bool,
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
            environments=as_tuple(environments),
            is_offline=offline,
            jobs=jobs,
        )

    @property
    def names_roots(self) -> bool:
        return bool(self.files or self.root_charts)

    @property
    def shown_environment(self) -> str | None:
        """The name of the environment, where that is needed to tell apps apart."""
        return self.environment if self.has_other_environments else None

    def is_chosen(self, name: str) -> bool:
        return self.is_among(name, self.apps or ["*"]) and not self.is_skipped(name)

    def is_skipped(self, name: str) -> bool:
        return self.is_among(name, self.skip_apps)

    def is_among(self, name: str, globs: Iterable[str]) -> bool:
        """Say whether a glob matches an app's name. One with a slash has the environment too."""
        full = f"{self.environment}/{name}"
        return any(
            fnmatchcase(name, glob) or ("/" in glob and fnmatchcase(full, glob)) for glob in globs
        )


def require_matches(found: Sequence[tuple[Choices, Collection[str]]]) -> None:
    """Fail if a glob of `apps` matches no name in any environment, since that is a typo."""
    named = [(choices, name) for choices, names in found for name in names]
    for glob in found[0][0].apps:
        if not any(choices.is_among(name, [glob]) for choices, name in named):
            advice = suggestion(glob, sorted({name for _, name in named}))
            raise ConfigError(f"no app matches {glob!r}; {advice}")


def full_name(environment: str | None, name: str) -> str:
    return f"{environment}/{name}" if environment else name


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
        return start.replace(sandbox=self.sandbox).with_env(
            _OFFLINE if self.choices.is_offline else {}
        )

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
