"""Finds the apps of the working tree, and those of its merge base."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from manifest_fixups import kube
from manifest_fixups._data import mapping_at
from manifest_fixups._errors import ConfigError, FixupError
from manifest_fixups._gitops.app import App, text_at, texts_at
from manifest_fixups._gitops.applications import NO_APPLICATION
from manifest_fixups._gitops.choices import Choices
from manifest_fixups._gitops.clusters import server_of
from manifest_fixups._gitops.renderer import Renderer
from manifest_fixups._gitops.roots import Roots, find_roots
from manifest_fixups._gitops.tree import Tree
from manifest_fixups._gitops.urls import chart_repository
from manifest_fixups._gitops.walking import Found, may_be_a_parent, walk
from manifest_fixups._model import Manifest
from manifest_fixups.argocd._discovery import wants_helmfile
from manifest_fixups.kube._apply.applier import APP_OPTIONS


@dataclass
class Side:
    """The apps before or after a change, with the `manifests` and `failures` known so far."""

    renderer: Renderer
    tree: Tree
    roots: Roots
    found: Found = field(default_factory=Found)
    manifests: dict[str, Manifest] = field(default_factory=dict)
    failures: dict[str, FixupError] = field(default_factory=dict)

    @property
    def apps(self) -> dict[str, App]:
        return self.found.apps

    def find_apps(self, wanted: Collection[str], clue: str) -> None:
        """Find this side's apps. A parent is rendered if it is `wanted` or mentions the `clue`."""
        is_wanted = wanted.__contains__
        self.found = walk(self.renderer, self.tree, self.roots, is_wanted, clue)

    def is_a_parent(self, name: str) -> bool:
        return name in self.apps and may_be_a_parent(self.renderer, self.apps[name], self.tree)

    def server(self, name: str) -> str:
        return server_of(mapping_at(self.apps[name].spec, "destination"), self.roots.clusters)

    def state(self, name: str) -> tuple[object, ...] | None:
        """Return everything that decides what a sync of the app does, or None if it is absent."""
        if not (app := self.apps.get(name)):
            return None
        versions = (app, *self.found.twins.get(name, ()))
        inputs = [
            (self.renderer.fingerprint(version, self.tree), version.spec) for version in versions
        ]
        return inputs, self.server(name), str(self.found.errors.get(name))

    def mentions(self, name: str, pattern: str) -> bool:
        return self.renderer.may_mention(self.apps[name], self.tree, pattern)


def render(wanted: Iterable[tuple[Side, str]]) -> None:
    """Render these apps side by side, as far as each side has them."""

    def one(job: tuple[Side, str]) -> None:
        side, name = job
        result = side.found.errors.get(name) or side.renderer.render(side.apps[name], side.tree)
        if isinstance(result, FixupError):
            side.failures[name] = result
        else:
            side.manifests[name] = result

    if jobs := [(s, name) for s, name in wanted if name in s.apps and name not in s.manifests]:
        jobs[0][0].renderer.map(one, jobs)


def applier_of(app: App) -> kube.Applier:
    """Return Argo CD with an app's sync options, leaving out those that it does not know."""
    given = (option.partition("=") for option in texts_at(app.spec, "syncPolicy", "syncOptions"))
    known = [f"{key}={value}" for key, _, value in given if value in APP_OPTIONS.get(key, ())]
    # Here it is known that the app applies on the client's side unless it says otherwise.
    if not any(option.startswith("ServerSideApply=") for option in known):
        known.append("ServerSideApply=false")
    return kube.Applier("argocd", known)


def both_sides(
    renderer: Renderer, base: str, choices: Choices, namespace: str | None
) -> tuple[Side, Side]:
    repositories = renderer.repositories
    if not repositories.git_top:
        raise ConfigError("this folder is in no git checkout; to compare two renders, use `diff`")
    trees = repositories.base_at(repositories.git.merge_base(base)), repositories.working_tree

    def side_of(tree: Tree) -> Side:
        roots = find_roots(renderer, tree, choices.files, choices.clusters, trees)
        return Side(renderer, tree, roots)

    old = side_of(trees[0])
    if not renderer.setup.sandbox.is_open:
        _name_remotes(old)
    new = side_of(trees[1])
    if not (choices.files or any(side.roots.apps or side.roots.errors for side in (old, new))):
        for side in (old, new):
            side.roots.apps = _helmfile(renderer, side.tree, choices, namespace)
    elif namespace or choices.helmfile_args:
        raise ConfigError("-n and helmfile's arguments are for a checkout without Applications")
    if not any(side.roots.apps or side.roots.errors for side in (old, new)):
        raise ConfigError(f"{NO_APPLICATION}, or run this in a folder with a helmfile")
    return old, new


def _name_remotes(base: Side) -> None:
    """Learn the remotes of all the base's apps, before anything of the change is fetched."""
    base.find_apps((), clue="")
    for source in (source for app in base.apps.values() for source in app.sources):
        url = chart_repository(text_at(source, "repoURL"), text_at(source, "chart"))
        base.renderer.repositories.named.add(url)


def doubts_about(new: Side, folder: str, has_news: bool) -> Iterator[str]:
    """Yield a note for each sign that these are not the apps that the user means to review."""
    repositories = new.renderer.repositories
    sources = [source for app in new.apps.values() for source in app.sources]
    own = [source for source in sources if repositories.is_own(text_at(source, "repoURL"))]
    in_git = [source for source in sources if source.get("path")]
    if in_git and not own:
        advice = "if it is one of their repositories, pass --repo URL=."
        problem = f"no app names a remote of this checkout; {advice}"
        if not has_news and all(new.renderer.failure(app, new.tree) for app in new.apps.values()):
            raise ConfigError(problem)
        yield problem
    path = os.path.relpath(os.path.realpath(folder), repositories.top)
    is_named = any(app.helmfile for app in new.apps.values())
    is_named |= any(os.path.normpath(text_at(source, "path")) == path for source in own)
    if not is_named and wants_helmfile(new.tree.path(path), "", False):
        yield "this folder's helmfile is not reviewed, since none of the Applications names it"


def changed_apps(old: Side, new: Side, clue: str) -> list[str]:
    """Find both sides' apps, and return the names of those that differ.

    An unchanged parent is rendered only if it mentions the `clue`.
    """
    parents: set[str] = set()
    while True:
        old.renderer.map_callers(partial(Side.find_apps, wanted=parents, clue=clue), (old, new))
        names = sorted({*old.apps, *new.apps})
        changed = [name for name in names if old.state(name) != new.state(name)]
        more = {name for name in changed if old.is_a_parent(name) or new.is_a_parent(name)}
        if more <= parents:
            return changed
        parents |= more


def _helmfile(renderer: Renderer, tree: Tree, choices: Choices, namespace: str | None) -> list[App]:
    """Return the app that is the helmfile of the user's folder, if that has one."""
    top = renderer.repositories.top
    path = os.path.relpath(os.path.realpath(choices.checkout), top)
    has_helmfile = wants_helmfile(tree.path(path), " ".join(choices.helmfile_args), False)
    return [App.of_helmfile(path, namespace)] if has_helmfile else []
