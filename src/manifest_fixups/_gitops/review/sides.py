"""Finds the apps of the working tree, and those of its merge base."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from manifest_fixups._data import mapping_at
from manifest_fixups._errors import ConfigError, FixupError
from manifest_fixups._gitops.app import App, applier_of, text_at
from manifest_fixups._gitops.applications import no_application
from manifest_fixups._gitops.argocd_settings import ArgoSettings
from manifest_fixups._gitops.choices import Choices
from manifest_fixups._gitops.clusters import is_known, name_of, server_of
from manifest_fixups._gitops.installation import Installation, explore
from manifest_fixups._gitops.renderer import Renderer
from manifest_fixups._gitops.review.ownership import as_updated
from manifest_fixups._gitops.roots import Roots, find_roots
from manifest_fixups._gitops.tree import Tree
from manifest_fixups._gitops.walking import Updater
from manifest_fixups._model import Manifest, Resource
from manifest_fixups.argocd._discovery import wants_helmfile
from manifest_fixups.kube import CRD
from manifest_fixups.kube._api.names import shorten_label


@dataclass(frozen=True, eq=False)
class Side(Installation):
    """The apps before or after a change.

    Args:
        manifests: The objects of the apps that have been rendered, as Argo CD would apply them.
        failures: Why the others of those apps have none.
        excluded: The objects that Argo CD passes over, because of their kinds.
    """

    manifests: dict[str, Manifest] = field(default_factory=dict)
    failures: dict[str, FixupError] = field(default_factory=dict)
    excluded: dict[str, list[Resource]] = field(default_factory=dict)

    def server(self, name: str) -> str:
        return server_of(mapping_at(self.apps[name].spec, "destination"), self.clusters)

    def knows_cluster_of(self, name: str) -> bool:
        app = self.apps[name]
        destination = mapping_at(app.spec, "destination")
        return app.helmfile is not None or is_known(destination, self.clusters)

    def root_file(self, name: str) -> str | None:
        """Return the checkout's file that an app, a set or a failing file descends from."""
        app = self.apps.get(name) or self.found.sets.get(name)
        if app and app.helmfile:
            files = self.tree.below(app.helmfile)
            return next((file for file in files if "helmfile" in file), None)
        file = self.found.root_above(app).file if app else name
        return file if file in self.tree.everything else None

    def add_render(self, name: str, manifest: Manifest, later: ArgoSettings) -> None:
        """Keep an app's objects. Those that the `later` settings exclude are not even pruned."""
        app, server, label = self.apps[name], self.server(name), self.settings.tracking_label
        kinds = {
            kind
            for kind in {resource.group_kind for resource in manifest}
            if self.settings.excludes(kind, server) or later.excludes(kind, server)
        }
        if app.helmfile is None and (kinds or label):
            manifest = manifest.copy()
            self.excluded[name] = [obj for obj in manifest if obj.group_kind in kinds]
            manifest.remove(*self.excluded[name])
            instance = shorten_label(self.renderer.setup.instance_name(app))
            for resource in manifest:
                if label and resource.group_kind != CRD:
                    resource.set_label(label, instance)
        self.manifests[name] = manifest

    def permits_namespace(self, name: str, namespace: str) -> bool:
        """Say whether the project of an app lets it deploy to a `namespace` of its cluster."""
        app, server = self.apps[name], self.server(name)
        cluster = name_of(mapping_at(app.spec, "destination"), self.clusters)
        project = self.settings.project_of(app)
        address = "" if server == cluster else server
        return not project or project.permits_destination(cluster, address, namespace)

    def state(self, name: str) -> tuple[object, ...] | None:
        """Return everything that decides what a sync of the app does, or None if it is absent."""
        if not (app := self.apps.get(name)):
            return None
        inputs = [
            (self.renderer.fingerprint(version, self.tree), version.spec)
            for version in (app, *self.found.twins.get(name, ()))
        ]
        own = app.parents, app.is_generated, app.has_finalizer, applier_of(app)
        project = app.project in self.settings.projects, self.settings.project_of(app)
        cluster = self.server(name), self.knows_cluster_of(name)
        applying = self.settings.filters, self.settings.tracking_label
        return inputs, own, project, cluster, applying, str(self.found.errors.get(name))


def render(names: Iterable[str], *sides: Side) -> None:
    """Render these apps in parallel, as far as each side has them. The last side is the newest."""
    new = sides[-1]

    def one(job: tuple[Side, str]) -> None:
        side, name = job
        result = side.found.errors.get(name) or side.renderer.render(side.apps[name], side.tree)
        if isinstance(result, FixupError):
            side.failures[name] = result
        else:
            side.add_render(name, result, new.settings)

    wanted = ((side, name) for name in names for side in reversed(sides) if name in side.apps)
    new.renderer.map(one, [(side, name) for side, name in wanted if name not in side.manifests])


def both_sides(renderer: Renderer, base: Tree, namespace: str | None) -> tuple[Side, Side]:
    """Return the apps of one environment in the `base`, and those in the working tree."""
    choices, trees = renderer.setup.choices, (base, renderer.repositories.working_tree)

    def roots_of(tree: Tree) -> Roots:
        return find_roots(renderer, tree, trees)

    def side_of(tree: Tree, roots: Roots, updater: Updater | None = None) -> Side:
        known = explore(renderer, tree, roots, updater)
        return Side(known.renderer, tree, roots, known.found)

    # The base goes first, since it names the remotes that the change may have credentials for.
    earlier = roots_of(trees[0])
    if len(earlier.apps) == 1:
        # All other apps wait for the one root, so a core is free for its later version.
        renderer.with_argocd_cm(earlier.guessed_settings, earlier.apps).start(
            earlier.apps[0], trees[1]
        )
    old = side_of(trees[0], earlier)
    later = roots_of(trees[1])
    if not (choices.names_roots or any(roots.apps or roots.errors for roots in (old.roots, later))):
        earlier, later = (Roots(_helmfile(renderer, tree, choices, namespace)) for tree in trees)
        old = side_of(trees[0], earlier)
    elif namespace or choices.helmfile_args:
        raise ConfigError("-n and helmfile's arguments are for a checkout without Applications")
    if not any(roots.apps or roots.errors for roots in (old.roots, later)):
        raise no_application(choices, "run this in a folder with a helmfile, ")
    # A file that a parent stops or starts to list is no root on the other side.
    updater = partial(as_updated, old.found, renderer.setup.user)
    # But what a kustomization makes a root of the base all the same stays one.
    kept = {
        app.definition for app in (*old.apps.values(), *old.found.sets.values()) if not app.parents
    }
    new = side_of(trees[1], later.without(old.found.not_roots, kept), updater)
    listed = {root for root, parent in new.found.not_roots.items() if parent in old.apps}
    if (fewer := old.roots.without(listed - old.found.not_roots.keys())).apps != old.roots.apps:
        old = side_of(trees[0], fewer)
    return old, new


def doubts_about(later_sides: Sequence[Side], folder: str, has_news: bool) -> Iterator[str]:
    """Yield a note for each sign that these are not the apps that the user means to review."""
    repositories = later_sides[0].renderer.repositories
    apps = {app: side for side in later_sides for app in side.apps.values()}
    sources = [source for app in apps for source in app.sources]
    own = [source for source in sources if repositories.is_own(text_at(source, "repoURL"))]
    in_git = [source for source in sources if source.get("path")]
    if in_git and not own:
        advice = "if it is one of their repositories, pass --repo URL=."
        problem = f"no app names a remote of this checkout; {advice}"
        if not has_news and all(
            side.renderer.failure(app, side.tree) for app, side in apps.items()
        ):
            raise ConfigError(problem)
        yield problem
    path = os.path.relpath(os.path.realpath(folder), repositories.top)
    is_named = any(app.helmfile for app in apps)
    is_named |= any(os.path.normpath(text_at(source, "path")) == path for source in own)
    if not is_named and wants_helmfile(repositories.working_tree.path(path), "", False):
        yield "this folder's helmfile is not reviewed, since none of the Applications names it"


def _helmfile(renderer: Renderer, tree: Tree, choices: Choices, namespace: str | None) -> list[App]:
    """Return the app that is the helmfile of the user's folder, if that has one."""
    top = renderer.repositories.top
    path = os.path.relpath(os.path.realpath(choices.checkout), top)
    has_helmfile = wants_helmfile(tree.path(path), " ".join(choices.helmfile_args), False)
    return [App.of_helmfile(path, namespace)] if has_helmfile else []
