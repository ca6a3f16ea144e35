"""Renders all the Applications of a checkout."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from manifest_fixups._data import JsonObject
from manifest_fixups._errors import ConfigError, RenderError
from manifest_fixups._gitops.advice import lines_for_environment
from manifest_fixups._gitops.choices import Choices, Setup, full_name, require_matches, user_context
from manifest_fixups._gitops.environments import renderers_for, settings_of
from manifest_fixups._gitops.installation import Installation, explore
from manifest_fixups._gitops.renderer import Progress, Renderer, open_renderer
from manifest_fixups._gitops.roots import find_roots
from manifest_fixups._gitops.tree import Tree
from manifest_fixups._gitops.walking import Note
from manifest_fixups._model import Manifest
from manifest_fixups.render._run.sandbox import Sandbox


def no_application(choices: Choices, other_way: str = "") -> ConfigError:
    where = f" in the roots of {choices.environment}" if choices.environment else ""
    lines = lines_for_environment(choices.environment, roots=["PATH"])
    problem = f"no Application and no ApplicationSet was found{where}"
    return ConfigError(f"{problem}; {other_way}name their files with -f, or {lines}")


@dataclass(frozen=True, repr=False)
class RenderedApp:
    """One Argo CD Application.

    Args:
        name: Its name. For an ApplicationSet or a file that fails, the name of that.
        application: The Application as plain data, as its file, parent or set gives it.
        manifest: Its objects. It is empty where there is an error.
        error: Why it cannot be rendered, if it cannot.
        environment: Which one it is in, if the repository has several.
    """

    name: str
    application: JsonObject
    manifest: Manifest
    error: str | None = None
    environment: str | None = None

    @property
    def full_name(self) -> str:
        """Its name, after that of any environment and a slash."""
        return full_name(self.environment, self.name)


def applications(
    *files: str | os.PathLike[str],
    checkout: str | os.PathLike[str] = ".",
    repos: Mapping[str, str | os.PathLike[str]] | None = None,
    apps: Iterable[str] = (),
    skip_apps: Iterable[str] = (),
    clusters: str | os.PathLike[str] | None = None,
    kube_version: str | None = None,
    api_versions: Iterable[str] = (),
    kustomize_options: Iterable[str] = (),
    plugin_names: Iterable[str] = (),
    environments: Iterable[str] = (),
    offline: bool = False,
    jobs: int | None = None,
    allow_errors: bool = False,
) -> dict[str, RenderedApp]:
    """Render Argo CD Applications as Argo CD would, with no cluster. The keys are full names.

    Args:
        files: Files, folders, kustomizations or charts with the first Applications and sets. By
            default these are the roots in fixups.yaml, or are sought in the whole checkout.
        checkout: A folder of the repository, which is used in place of its own remotes.
        repos: By URL, the folders of other git or Helm repositories. Any others are fetched.
        apps: Globs for the names of the apps that are wanted, by default all.
        skip_apps: Globs for those that are not. Their own apps are still found.
        clusters: A file or folder of cluster Secrets, by default those in the checkout.
        kube_version: The version of Kubernetes that charts see.
        api_versions: The APIs that charts see, beside those of Kubernetes and Argo CD.
        kustomize_options: Argo CD's `kustomize.buildOptions`.
        plugin_names: Further names under which this project's plugin is installed.
        environments: Those of fixups.yaml that are wanted, by default all.
        offline: Fetch nothing, and use the cache and the mirrors.
        jobs: How many apps to render at a time.
        allow_errors: An app that cannot be rendered gets an `error`, and raises none.
    """
    choices = Choices.of_arguments(
        files,
        checkout,
        repos,
        clusters,
        apps=apps,
        skip_apps=skip_apps,
        kube_version=kube_version,
        api_versions=api_versions,
        kustomize_options=kustomize_options,
        plugin_names=plugin_names,
        environments=environments,
        offline=offline,
        jobs=jobs,
    )
    rendered = render_all(choices).apps
    if not allow_errors and (failed := [app for app in rendered if app.error]):
        raise RenderError("\n".join(f"{app.full_name}: {app.error}" for app in failed))
    return {app.full_name: app for app in rendered}


class RenderedApps(NamedTuple):
    """The chosen `apps` in order, with `warnings`. If they `are_all`, none is left out."""

    apps: list[RenderedApp]
    warnings: list[str]
    are_all: bool


def render_all(
    choices: Choices,
    progress: Progress | None = None,
    visit: Callable[[Installation], None] | None = None,
) -> RenderedApps:
    """Render the chosen apps. `visit` is given each environment, while its files are there."""
    with open_renderer(Setup.of(choices, user_context(), Sandbox.open()), progress) as renderer:
        tree = renderer.repositories.working_tree
        installations = [
            _installation(own, tree) for own in renderers_for(settings_of(tree), renderer)
        ]
        require_matches([(one.choices, one.names) for one in installations])
        rendered = [app for one in installations for app in _rendered_apps(one)]
        if visit:
            for installation in installations:
                visit(installation)
        warnings = {words for one in installations for words in _warnings(one)}
        warnings |= renderer.repositories.fetcher.notes
        are_all = len(rendered) == sum(len(one.names) for one in installations)
        return RenderedApps(rendered, sorted(warnings), are_all and not choices.environments)


def _installation(renderer: Renderer, tree: Tree) -> Installation:
    roots = find_roots(renderer, tree)
    if not (roots.apps or roots.errors):
        raise no_application(renderer.setup.choices)
    return explore(renderer, tree, roots)


def _rendered_apps(installation: Installation) -> list[RenderedApp]:
    renderer, found, choices = installation.renderer, installation.found, installation.choices

    def rendered(name: str) -> RenderedApp:
        body = found.apps[name].body if name in found.apps else {}
        result = found.errors.get(name) or renderer.render(found.apps[name], installation.tree)
        if isinstance(result, Manifest):
            return RenderedApp(name, body, result, None, choices.shown_environment)
        return RenderedApp(name, body, Manifest(), str(result), choices.shown_environment)

    return renderer.map(rendered, filter(choices.is_chosen, installation.names))


def _warnings(installation: Installation) -> Iterator[str]:
    found, choices = installation.found, installation.choices
    notes = list(found.warnings)
    for name in (name for name in installation.names if not choices.is_chosen(name)):
        if name in found.errors:
            notes.append(Note(name, str(found.errors[name])))
        elif name in found.failures:
            problem = f"it is left out, with any apps of its own: {found.failures[name]}"
            notes.append(Note(name, problem))
    wanted = (note for note in notes if not choices.is_skipped(note.app))
    return (full_name(choices.shown_environment, str(note)) for note in wanted)
