"""Renders all the Applications of a checkout."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial

from manifest_fixups._data import JsonObject
from manifest_fixups._errors import ConfigError, RenderError
from manifest_fixups._gitops.choices import Choices, Setup, user_context
from manifest_fixups._gitops.installation import explore
from manifest_fixups._gitops.renderer import Progress, open_renderer
from manifest_fixups._gitops.roots import find_roots
from manifest_fixups._gitops.walking import Note
from manifest_fixups._model import Manifest
from manifest_fixups.render._run.sandbox import Sandbox

NO_APPLICATION = "no Application and no ApplicationSet was found; name their files with -f"


@dataclass(frozen=True, repr=False)
class RenderedApp:
    """One Argo CD Application.

    Args:
        name: Its name. For an ApplicationSet or a file that fails, the name of that.
        application: The Application as plain data, as its file, parent or set gives it.
        manifest: Its objects. It is empty where there is an error.
        error: Why it cannot be rendered, if it cannot.
    """

    name: str
    application: JsonObject
    manifest: Manifest
    error: str | None = None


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
    jobs: int | None = None,
    allow_errors: bool = False,
) -> dict[str, RenderedApp]:
    """Render Argo CD Applications as Argo CD would, with no cluster. They are keyed by name.

    Args:
        files: Files or folders of the first Applications and ApplicationSets. By default they are
            sought in the whole checkout.
        checkout: A folder of the repository, which is used in place of its own remotes.
        repos: By URL, the folders of other repositories. Any others are fetched.
        apps: Globs for the names of the apps that are wanted, by default all.
        skip_apps: Globs for those that are not. Their own apps are still found.
        clusters: A file or folder of cluster Secrets, by default those in the checkout.
        kube_version: The version of Kubernetes that charts see.
        api_versions: The APIs that charts see, beside those of Kubernetes and Argo CD.
        kustomize_options: Argo CD's `kustomize.buildOptions`.
        plugin_names: Further names under which this project's plugin is installed.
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
        jobs=jobs,
    )
    rendered, _ = render_all(choices)
    if not allow_errors and (failed := [app for app in rendered if app.error]):
        raise RenderError("\n".join(f"{app.name}: {app.error}" for app in failed))
    return {app.name: app for app in rendered}


def render_all(
    choices: Choices, progress: Progress | None = None
) -> tuple[list[RenderedApp], list[str]]:
    """Return the chosen apps in the order of their names, and warnings."""
    with open_renderer(Setup.of(choices, user_context(), Sandbox.open()), progress) as renderer:
        tree = renderer.repositories.working_tree
        roots = find_roots(renderer, tree, choices.files, choices.clusters)
        if not (roots.apps or roots.errors):
            raise ConfigError(NO_APPLICATION)
        installation = explore(renderer, tree, roots)
        renderer, found = installation.renderer, installation.found
        names = sorted(found.apps.keys() | found.errors.keys())
        choices.require_matches(names)
        wanted = [app for name, app in found.apps.items() if choices.is_chosen(name)]
        renderer.map(partial(renderer.render, checkout=tree), wanted)
        rendered = []
        for name in names:
            app = found.apps.get(name)
            if choices.is_chosen(name):
                result = found.errors.get(name) or renderer.render(found.apps[name], tree)
                error = None if isinstance(result, Manifest) else str(result)
                manifest = result if isinstance(result, Manifest) else Manifest()
                rendered.append(RenderedApp(name, app.body if app else {}, manifest, error))
            elif name in found.errors:
                found.warnings.append(Note(name, str(found.errors[name])))
            elif name in found.failures and not choices.is_skipped(name):
                problem = f"it is left out, with any apps of its own: {found.failures[name]}"
                found.warnings.append(Note(name, problem))
    return rendered, sorted(set(map(str, found.warnings)))
