"""Finds the apps of the working tree, and those of its merge base."""

import os
from collections.abc import Iterator
from functools import partial

from manifest_fixups._apps.app import App, text_at
from manifest_fixups._apps.choices import Choices
from manifest_fixups._apps.renderer import Renderer
from manifest_fixups._apps.rendering import NO_APPLICATION
from manifest_fixups._apps.repos.git import merge_base
from manifest_fixups._apps.repos.tree import Tree
from manifest_fixups._apps.repos.urls import chart_repository
from manifest_fixups._apps.roots import find_roots
from manifest_fixups._errors import ConfigError
from manifest_fixups._review.side import Side
from manifest_fixups.argocd._app.discovery import wants_helmfile


def both_sides(
    renderer: Renderer, base: str, choices: Choices, namespace: str | None
) -> tuple[Side, Side]:
    repositories = renderer.repositories
    if not repositories.git_top:
        raise ConfigError("this folder is in no git checkout; to compare two renders, use `diff`")
    trees = repositories.base_at(merge_base(repositories.top, base)), repositories.working_tree

    def side_of(tree: Tree) -> Side:
        roots = find_roots(renderer, tree, choices.files, choices.clusters, trees)
        return Side(renderer, tree, roots)

    old = side_of(trees[0])
    if not renderer.setup.is_trusted:
        _name_remotes(old)
    new = side_of(trees[1])
    if not (choices.files or any(each.roots.apps or each.roots.errors for each in (old, new))):
        for side in (old, new):
            side.roots.apps = _helmfile(renderer, side.tree, choices, namespace)
    elif namespace or renderer.setup.helmfile_args:
        raise ConfigError("-n and helmfile's arguments are for a checkout without Applications")
    if not any(each.roots.apps or each.roots.errors for each in (old, new)):
        raise ConfigError(f"{NO_APPLICATION}, or run this in a folder with a helmfile")
    return old, new


def _name_remotes(base: Side) -> None:
    """Learn the remotes of all the base's apps, before anything of the change is fetched."""
    base.find_apps((), clue="")
    for source in (each for app in base.apps.values() for each in app.sources):
        url = chart_repository(text_at(source, "repoURL"), text_at(source, "chart"))
        base.renderer.repositories.named.add(url)


def doubts_about(new: Side, folder: str, has_news: bool) -> Iterator[str]:
    """Where the apps may not be what the user means to have reviewed."""
    repositories = new.renderer.repositories
    sources = [source for app in new.apps.values() for source in app.sources]
    own = [each for each in sources if repositories.is_own(text_at(each, "repoURL"))]
    in_git = [each for each in sources if each.get("path")]
    if in_git and not own:
        advice = "if it is one of their repositories, pass --repo URL=."
        problem = f"no app names a remote of this checkout; {advice}"
        if not has_news and all(new.renderer.failure(app, new.tree) for app in new.apps.values()):
            raise ConfigError(problem)
        yield problem
    path = os.path.relpath(os.path.realpath(folder), repositories.top)
    is_named = path in (os.path.normpath(text_at(each, "path")) for each in own)
    if not is_named and wants_helmfile(new.tree.path(path), "", False):
        yield "this folder's helmfile is not reviewed, since none of the Applications names it"


def changed_apps(old: Side, new: Side, clue: str) -> list[str]:
    """Finds both sides' apps. An unchanged parent is followed only if it mentions the `clue`."""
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
    """The Application that would give the user's folder to our plugin."""
    top = renderer.repositories.top
    path = os.path.relpath(os.path.realpath(choices.checkout), top)
    if not wants_helmfile(tree.path(path), " ".join(renderer.setup.helmfile_args), False):
        return []
    # No Application's name is known, so nothing is stamped with one.
    given = {"stamp-instance": "false", "keep-release-namespaces": "true"}
    plugin = {"parameters": [{"name": name, "string": value} for name, value in given.items()]}
    source = {"repoURL": top, "path": path, "plugin": plugin}
    spec = {"source": source, "destination": {"namespace": namespace}}
    return [App({"kind": "Application", "metadata": {"name": "helmfile"}, "spec": spec})]
