"""One Argo CD with its apps and its settings, as one version of the checkout describes it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from manifest_fixups._data import JsonObject
from manifest_fixups._gitops.app import App
from manifest_fixups._gitops.argocd_settings import ArgoSettings
from manifest_fixups._gitops.choices import Choices
from manifest_fixups._gitops.clusters import clusters_in
from manifest_fixups._gitops.renderer import Renderer
from manifest_fixups._gitops.roots import Roots
from manifest_fixups._gitops.tree import Tree
from manifest_fixups._gitops.walking import Found, Updater, walk
from manifest_fixups._model import Resource

# Apps may render Argo CD's settings, with which further apps render, or come to exist.
_MOST_WALKS = 4


@dataclass(frozen=True, eq=False)
class Installation:
    """What has been `found` from the `roots` of a `tree`, with the `renderer` that fits it."""

    renderer: Renderer
    tree: Tree
    roots: Roots
    found: Found

    @property
    def apps(self) -> dict[str, App]:
        return self.found.apps

    @property
    def choices(self) -> Choices:
        return self.renderer.setup.choices

    @property
    def names(self) -> list[str]:
        """The names of the apps, and of the sets and files that fail, in order."""
        return sorted({*self.apps, *self.found.errors})

    @cached_property
    def written_settings(self) -> list[Resource]:
        """The projects and the `argocd-cm` in files that no app names, which someone applies."""
        files = {setting.origin.file for setting in self.roots.settings}
        if not files:
            return []
        for app in self.apps.values():
            files -= self.renderer.files_named(app, self.tree)
        return [setting for setting in self.roots.settings if setting.origin.file in files]

    @cached_property
    def settings(self) -> ArgoSettings:
        return ArgoSettings.of(self._rendered_settings, self.written_settings)

    @cached_property
    def clusters(self) -> Sequence[JsonObject]:
        """The clusters of the Secrets that apps render, and of those in files."""
        if self.choices.clusters:
            return self.roots.clusters
        known = (*self.roots.clusters, *clusters_in(self._rendered_settings))
        return list({cluster["name"]: cluster for cluster in known}.values())

    @property
    def _rendered_settings(self) -> list[Resource]:
        rendered = (objects for _, objects in sorted(self.found.settings.items()))
        return [*self.roots.built, *(setting for objects in rendered for setting in objects)]


def explore(
    renderer: Renderer, tree: Tree, roots: Roots, updater: Updater | None = None
) -> Installation:
    """Find all apps, again and again while the settings that they render would change them."""
    renderer, start = renderer.with_argocd_cm(roots.guessed_settings, roots.apps), roots
    for _ in range(_MOST_WALKS):
        known = Installation(renderer, tree, roots, walk(renderer, tree, start, updater))
        settings = known.settings if known.settings.config_map else roots.guessed_settings
        fitting = renderer.with_argocd_cm(settings, roots.apps)
        if fitting is renderer and known.clusters == start.clusters:
            break
        renderer, start = fitting, replace(roots, clusters=list(known.clusters))
    return known
