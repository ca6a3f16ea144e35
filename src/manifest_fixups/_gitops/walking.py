"""Follows apps of apps and ApplicationSets to all the Applications of one version of a checkout."""

from __future__ import annotations

import re
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeAlias

from manifest_fixups._data import JsonObject, same
from manifest_fixups._errors import ConfigError, FixupError
from manifest_fixups._gitops.advice import lines_for_environment, lines_to_add
from manifest_fixups._gitops.app import MOST_APPS, App, Definition, handling_by, text_at
from manifest_fixups._gitops.remotes.remote import Remote
from manifest_fixups._gitops.renderer import Renderer
from manifest_fixups._gitops.roots import Roots
from manifest_fixups._gitops.sets.applications import applications_of
from manifest_fixups._gitops.sets.generators import Known
from manifest_fixups._gitops.specs import require_known_fields
from manifest_fixups._gitops.summaries import Summary
from manifest_fixups._gitops.tree import Tree
from manifest_fixups._gitops.urls import chart_repository
from manifest_fixups._model import Resource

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
    """All that a walk has found. Each mapping is keyed by the name of an app or a set.

    Args:
        apps: The Applications.
        sets: The ApplicationSets.
        twins: The further definitions of a name that has several.
        errors: Those of wrong definitions, and of sets that give no apps.
        failures: Why apps cannot be rendered.
        summaries: Those of the other apps.
        warnings: Those of sets that may make more apps than are known.
        settings: The projects, cluster Secrets and `argocd-cm` that apps render.
        files: The files of the checkout that the generators of each set have read.
        not_roots: The first Applications that turned out to have a parent, and its name.
    """

    apps: dict[str, App] = field(default_factory=dict)
    sets: dict[str, App] = field(default_factory=dict)
    twins: dict[str, list[App]] = field(default_factory=dict)
    errors: dict[str, FixupError] = field(default_factory=dict)
    failures: dict[str, FixupError] = field(default_factory=dict)
    summaries: dict[str, Summary] = field(default_factory=dict)
    warnings: list[Note] = field(default_factory=list)
    settings: dict[str, list[Resource]] = field(default_factory=dict)
    files: dict[str, set[str]] = field(default_factory=dict)
    not_roots: dict[Definition, str] = field(default_factory=dict)

    def owner_of(self, app: App) -> App:
        """Return the set or the parent that makes an app, which must not be a root."""
        return (self.sets if app.is_generated else self.apps)[app.parents[-1]]

    def root_above(self, app: App) -> App:
        """Return the root that an app descends from, which may be the app itself."""
        while app.parents:
            app = self.owner_of(app)
        return app


# Given a set, and the app that it makes, this returns the app that the cluster then has.
Updater: TypeAlias = Callable[[App, App], App]


def walk(renderer: Renderer, tree: Tree, start: Roots, updater: Updater | None = None) -> Found:
    """Find all the apps that the `start` leads to, through parents and ApplicationSets.

    Each app is rendered for that, unless the cache knows that it makes no others.
    """
    roots, not_roots, replaced = list(start.apps), dict(start.not_roots), set[Definition]()
    while True:
        walker = _Walker(renderer, tree, start.clusters, updater)
        walker.found.errors |= start.errors
        walker.found.not_roots = not_roots
        level = roots
        while level := [app for app in level if walker.admit(app)]:
            # The largest apps start first, so that none is left to run alone at the end.
            by_size = sorted(level, key=lambda app: -renderer.size_of(app, tree))
            children = dict(zip(by_size, renderer.map(walker.children, by_size), strict=True))
            level = [child for app in level for child in children[app]]
        dropped: set[tuple[bool, str]] = set()
        bodies = {}
        for root, rendered in walker.rendered_roots.items():
            top = walker.found.root_above(rendered)
            # A root that renders itself stays one, in the form that it gives itself.
            if top is root:
                if root.definition not in replaced and not same(root.body, rendered.body):
                    bodies[root] = rendered.body
            elif (top.is_a_set, top.name) not in dropped:
                dropped.add((root.is_a_set, root.name))
                copies = (app for app in roots if _is_namesake(app, root))
                not_roots |= {app.definition: rendered.parents[-1] for app in copies}
        if not (dropped or bodies):
            return walker.found
        replaced |= {root.definition for root in bodies}
        roots = [
            replace(app, body=bodies[app]) if app in bodies else app
            for app in roots
            if app.definition not in not_roots
        ]


def _is_namesake(app: App, other: App) -> bool:
    is_in_one_home = app.home == other.home or not (app.home and other.home)
    return is_in_one_home and (app.is_a_set, app.name) == (other.is_a_set, other.name)


class _Walker:
    def __init__(
        self,
        renderer: Renderer,
        tree: Tree,
        clusters: Sequence[JsonObject],
        updater: Updater | None,
    ) -> None:
        self._renderer, self._tree = renderer, tree
        self._clusters, self._updater = clusters, updater
        self._names: dict[App, str] = {}
        self._apps_made, self._counting = 0, threading.Lock()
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
            urls = (
                chart_repository(text_at(s, "repoURL"), text_at(s, "chart")) for s in app.sources
            )
            self._renderer.repositories.name_remotes(urls, self._tree)
            return True
        elif app.parents and not first.parents:
            self.rendered_roots.setdefault(first, app)
        elif not same(first.spec, app.spec):
            problem = f"it is defined differently in {first.place} and in {app.place}"
            advice = "rename one, or name one cluster's files with -f"
            files = sorted({str(self.found.root_above(twin).file) for twin in (first, app)})
            if len(files) > 1:
                apart = [{"name": f"cluster-{n}", "roots": [f]} for n, f in enumerate(files, 1)]
                advice += f", or for two Argo CDs {lines_to_add(environments=apart)}"
            self.found.errors[name] = ConfigError(f"{problem}; {advice}")
            self.found.twins.setdefault(name, []).append(app)
        return False

    def children(self, app: App) -> list[App]:
        name = self._names[app]
        self._count(0)
        try:
            children = self._generated(app, name) if app.is_a_set else self._rendered(app, name)
        except FixupError as error:
            self.found.errors[name] = self._renderer.repositories.shown(error)
            return []
        self._count(len(children))
        return children

    def _count(self, new_apps: int) -> None:
        with self._counting:
            self._apps_made += new_apps
        if self._apps_made > MOST_APPS:
            problem = f"sets and parents make more than the limit of {MOST_APPS:,} apps"
            raise ConfigError(f"{problem}; divide them among environments")

    def _rendered(self, app: App, name: str) -> list[App]:
        summary = self._renderer.summary(app, self._tree)
        if isinstance(summary, FixupError):
            self.found.failures[name] = summary
            return []
        self.found.summaries[name] = summary
        self.found.settings[name] = list(map(Resource.from_dict, summary.settings))
        return [
            App(
                body,
                (*app.parents, name),
                keeps_nulls=handling_by(app, body).method == "server-side",
            )
            for body in summary.apps
        ]

    def _generated(self, app_set: App, name: str) -> list[App]:
        require_known_fields(app_set)
        warnings, files, repositories = list[str](), set[str](), self._renderer.repositories
        known = Known(
            lambda url, revision: repositories.tree(Remote("git", url, revision), self._tree),
            self._clusters,
            lambda: warnings.append(self._no_clusters()),
            lambda tree, names: files.update(names if tree is self._tree else ()),
            partial(self._given_results, name),
        )
        parents = (*app_set.parents, name)
        bodies = islice(
            applications_of(app_set, known, self._renderer.setup.context), MOST_APPS + 1
        )
        apps = [App(body, parents, is_generated=True) for body in bodies]
        if twins := [twin for twin, count in Counter(a.name for a in apps).items() if count > 1]:
            raise ConfigError(f"it makes several apps with the name {twins[0]!r}")
        self.found.warnings += [Note(name, words) for words in warnings]
        self.found.files[name] = files
        return [self._updater(app_set, app) for app in apps] if self._updater else apps

    def _no_clusters(self) -> str:
        lines = lines_for_environment(self._renderer.setup.choices.environment, clusters="FILE")
        problem = "no cluster Secret is known, so it has only Argo CD's own"
        return f"{problem}; pass --clusters, or {lines}"

    def _given_results(self, name: str, sort: str) -> Sequence[JsonObject]:
        if (given := self._renderer.setup.choices.generators.get(name)) is None:
            sample = (
                {"number": "1", "branch": "main"} if sort == "pullRequest" else {"KEY": "VALUE"}
            )
            advice = f"to give a sample of its results, {lines_to_add(generators={name: [sample]})}"
            raise ConfigError(f"its {sort} generator needs a service; {advice}")
        return given
