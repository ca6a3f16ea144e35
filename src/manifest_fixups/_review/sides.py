"""Finds the apps of the working tree, and those of its merge base."""

import os
from functools import partial

from manifest_fixups._apps import (
    NO_APPLICATION,
    App,
    Choices,
    Renderer,
    known_clusters,
    root_apps,
)
from manifest_fixups._apps.repos import Tree, merge_base
from manifest_fixups._errors import ConfigError, InputError
from manifest_fixups._review.side import Side
from manifest_fixups.argocd._app import wants_helmfile


def both_sides(
    renderer: Renderer, base: str, choices: Choices, namespace: str | None
) -> tuple[Side, Side]:
    repositories = renderer.repositories
    if not repositories.git_top:
        raise ConfigError("this folder is in no git checkout; to compare two renders, use `diff`")
    trees = repositories.tree_at(merge_base(repositories.top, base)), repositories.working_tree
    new_roots = root_apps(choices.files, repositories, trees[1])
    try:
        old_roots = root_apps(choices.files, repositories, trees[0])
    except InputError:
        old_roots = []  # The change may be the one that mends the file.
    if not (old_roots or new_roots or choices.files):
        old_roots, new_roots = (_helmfile(renderer, each, choices, namespace) for each in trees)
    elif namespace or renderer.setup.helmfile_args:
        raise ConfigError("-n and helmfile's arguments are for a checkout without Applications")
    if not (old_roots or new_roots):
        raise ConfigError(f"{NO_APPLICATION}, or run this in a folder with a helmfile")

    old, new = (
        Side(renderer, tree, roots, known_clusters(choices.clusters, repositories, tree))
        for tree, roots in zip(trees, (old_roots, new_roots), strict=True)
    )
    return old, new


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
