"""Follows apps of apps and ApplicationSets to all the Applications of one version of a checkout."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from manifest_fixups._data import JsonObject, same
from manifest_fixups._errors import ConfigError, FixupError
from manifest_fixups._gitops.app import App
from manifest_fixups._gitops.application_sets import Known, applications_of
from manifest_fixups._gitops.renderer import Renderer
from manifest_fixups._gitops.roots import Roots
from manifest_fixups._gitops.specs import require_known_fields
from manifest_fixups._gitops.tree import Tree
from manifest_fixups._model import Manifest

_DEEPEST = 12
_NAME = re.compile(r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?")


class Note(NamedTuple):
    """A warning about one `app`."""

    app: str
    text: str

    def __str__(self) -> str:
        return f"{self.app}: {self.text}"


@dataclass
class Found:
    """The `apps` and `sets` that were found, and the `errors` of wrong definitions, by name.

    `twins` are the further definitions of a name that has several.
    """

    apps: dict[str, App] = field(default_factory=dict)
    sets: dict[str, App] = field(default_factory=dict)
    twins: dict[str, list[App]] = field(default_factory=dict)
    errors: dict[str, FixupError] = field(default_factory=dict)
    warnings: list[Note] = field(default_factory=list)


def walk(
    renderer: Renderer,
    tree: Tree,
    start: Roots,
    is_wanted: Callable[[str], bool],
    clue: str = "",
) -> Found:
    """Find all the apps that the `start` leads to, through parents and ApplicationSets.

    An app that is not wanted is rendered only if it may be a parent and mentions the `clue`.
    """
    roots, replaced = list(start.apps), set[App]()
    while True:
        walker = _Walker(renderer, tree, start.clusters, is_wanted, clue)
        walker.found.errors |= start.errors
        level = roots
        while level := [app for app in level if walker.admit(app)]:
            # A parent goes first, since more work waits behind it.
            turns = sorted(level, key=lambda app: not may_be_a_parent(renderer, app, tree))
            children = dict(zip(turns, renderer.map(walker.children, turns), strict=True))
            level = [child for app in level for child in children[app]]
        # The cluster has an app as its parent renders it, which may have patched its file.
        if not (newer := {k: v for k, v in walker.rendered_roots.items() if k not in replaced}):
            return walker.found
        roots = [replace(app, body=newer[app].body) if app in newer else app for app in roots]
        replaced |= {app for app in roots if any(app.body is new.body for new in newer.values())}


def may_be_a_parent(renderer: Renderer, app: App, tree: Tree) -> bool:
    """Say whether an app may render Applications, for which it has to read the word "repoURL"."""
    return app.is_a_set or renderer.may_mention(app, tree, "repoURL")


class _Walker:
    def __init__(
        self,
        renderer: Renderer,
        tree: Tree,
        clusters: Sequence[JsonObject],
        is_wanted: Callable[[str], bool],
        clue: str,
    ) -> None:
        self._renderer, self._tree, self._is_wanted = renderer, tree, is_wanted
        self._clusters, self._clue = clusters, clue
        self._names: dict[App, str] = {}
        self.found = Found()
        self.rendered_roots: dict[App, App] = {}

    def admit(self, app: App) -> bool:
        """Record an app, and say whether it is new. This is what ends a loop of apps."""
        known, name = self.found.sets if app.is_a_set else self.found.apps, app.name
        namesake = known.get(name)
        if namesake and namesake.home and app.home and namesake.home != app.home:
            name = f"{app.home}_{name}"
        if not all(map(_NAME.fullmatch, filter(None, (app.name or "?", app.home)))):
            problem = "its name or its namespace is not one that Kubernetes accepts"
            self.found.errors[name or "?"] = ConfigError(f"{problem} (in {app.place})")
        elif len(app.parents) > _DEEPEST:
            problem = f"it has over {_DEEPEST} parents, so they seem to have no end"
            self.found.errors[name] = ConfigError(problem)
        elif (first := known.setdefault(name, app)) is app:
            self._names[app] = name
            return True
        elif not same(first.spec, app.spec):
            if app.parents and not first.parents:
                self.rendered_roots.setdefault(first, app)
            else:
                problem = f"it is defined differently in {first.place} and in {app.place}"
                advice = "rename one, or name one cluster's files with -f"
                self.found.errors[name] = ConfigError(f"{problem}; {advice}")
                self.found.twins.setdefault(name, []).append(app)
        return False

    def children(self, app: App) -> list[App]:
        renderer, tree, name = self._renderer, self._tree, self._names[app]
        try:
            if app.is_a_set:
                return self._generated(app, name)
            is_followed = may_be_a_parent(renderer, app, tree)
            if self._is_wanted(name) or (
                is_followed and renderer.may_mention(app, tree, self._clue)
            ):
                result = renderer.render(app, tree)
            else:
                result = renderer.failure(app, tree) or Manifest()
            if isinstance(result, Manifest):
                return renderer.children(result, (*app.parents, name))
            if not self._is_wanted(name):
                self.found.warnings.append(
                    Note(name, f"it is left out, with any apps of its own: {result}")
                )
        except FixupError as error:
            self.found.errors[name] = renderer.repositories.shown(error)
        return []

    def _generated(self, app_set: App, name: str) -> list[App]:
        require_known_fields(app_set)
        known = Known(
            partial(self._renderer.repositories.tree, checkout=self._tree),
            self._clusters,
            lambda words: self.found.warnings.append(Note(name, words)),
        )
        parents = (*app_set.parents, name)
        bodies = applications_of(app_set, known, self._renderer.setup.context)
        apps = [App(body, parents) for body in bodies]
        if twins := [twin for twin, count in Counter(a.name for a in apps).items() if count > 1]:
            raise ConfigError(f"it makes several apps with the name {twins[0]!r}")
        return apps
