"""The apps of one version of the repository: before a change, or after it."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from manifest_fixups import kube
from manifest_fixups._apps.app import App, texts_at
from manifest_fixups._apps.renderer import Renderer
from manifest_fixups._apps.repos.tree import Tree
from manifest_fixups._apps.roots import Roots
from manifest_fixups._apps.sets.clusters import server_of
from manifest_fixups._apps.walking import Found, may_be_a_parent, walk
from manifest_fixups._data import mapping_at
from manifest_fixups._model import Manifest
from manifest_fixups.kube._apply.applier import APP_OPTIONS


@dataclass
class Side:
    """`manifests` and `failures` have, by name, the apps that were asked for so far."""

    renderer: Renderer
    tree: Tree
    roots: Roots
    found: Found = field(default_factory=Found)
    manifests: dict[str, Manifest] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    @property
    def apps(self) -> dict[str, App]:
        return self.found.apps

    def find_apps(self, wanted: Collection[str], clue: str) -> None:
        """Of the parents that are not `wanted`, only those are followed that mention the `clue`."""
        is_wanted = wanted.__contains__
        self.found = walk(self.renderer, self.tree, self.roots, is_wanted, clue)

    def is_a_parent(self, name: str) -> bool:
        return name in self.apps and may_be_a_parent(self.renderer, self.apps[name], self.tree)

    def server(self, name: str) -> str:
        return server_of(mapping_at(self.apps[name].spec, "destination"), self.roots.clusters)

    def state(self, name: str) -> tuple[object, ...] | None:
        """Everything that decides what a sync of the app does."""
        if not (app := self.apps.get(name)):
            return None
        versions = (app, *self.found.twins.get(name, ()))
        inputs = [(self.renderer.fingerprint(each, self.tree), each.spec) for each in versions]
        return inputs, self.server(name), self.found.errors.get(name)

    def mentions(self, name: str, pattern: str) -> bool:
        return self.renderer.may_mention(self.apps[name], self.tree, pattern)


def render(wanted: Iterable[tuple[Side, str]]) -> None:
    """Render these apps side by side, as far as each side has them."""

    def one(job: tuple[Side, str]) -> None:
        side, name = job
        result = side.found.errors.get(name) or side.renderer.render(side.apps[name], side.tree)
        if isinstance(result, str):
            side.failures[name] = result
        else:
            side.manifests[name] = result

    if jobs := [(s, name) for s, name in wanted if name in s.apps and name not in s.manifests]:
        jobs[0][0].renderer.map(one, jobs)


def applier_of(app: App) -> kube.Applier:
    """Argo CD passes over an option that it does not know."""
    given = (each.partition("=") for each in texts_at(app.spec, "syncPolicy", "syncOptions"))
    known = [f"{key}={value}" for key, _, value in given if value in APP_OPTIONS.get(key, ())]
    # Here it is known that the app applies on the client's side unless it says otherwise.
    if not any(each.startswith("ServerSideApply=") for each in known):
        known.append("ServerSideApply=false")
    return kube.Applier("argocd", known)
