"""Finds the Applications, ApplicationSets and cluster Secrets that are written as plain YAML."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence

from manifest_fixups._apps.app import GROUP, App
from manifest_fixups._apps.repos import Repositories, Tree, is_below
from manifest_fixups._apps.sets import SECRET_TYPE, clusters_in
from manifest_fixups._data import JsonObject
from manifest_fixups._errors import ConfigError, InputError
from manifest_fixups._model import SUFFIXES, Resource, load, loads, read_text
from manifest_fixups.config import confined

_KIND = re.compile(r"""kind["']?\s*:\s*["']?(Application(Set)?|Secret)\b""")


def apps_among(resources: Iterable[Resource], parents: tuple[str, ...] = ()) -> list[App]:
    kinds = ((GROUP, "Application"), (GROUP, "ApplicationSet"))
    return [
        App(each.read(), parents, None if parents else each.origin.file)
        for each in resources
        if each.group_kind in kinds
    ]


def root_apps(paths: Sequence[str], repositories: Repositories, tree: Tree) -> list[App]:
    """Those in `paths`, or else in the whole tree."""
    if paths:
        return apps_among(_named(paths, repositories, tree, "Application"))
    found = apps_among(_plain_objects(tree, tree.files, "Application"))
    # What lacks a destination is a patch for an Application, and not one itself.
    return [app for app in found if app.spec.keys() & {"destination", "generators"}]


def known_clusters(
    paths: Sequence[str], repositories: Repositories, tree: Tree
) -> list[JsonObject]:
    if not paths:
        return clusters_in(_plain_objects(tree, tree.files, SECRET_TYPE))
    found = clusters_in(_named(paths, repositories, tree, SECRET_TYPE))
    if not found and tree is repositories.working_tree:
        raise ConfigError(f"holds no Secret with the label {SECRET_TYPE}=cluster", file=paths[0])
    return found


def _named(
    paths: Sequence[str], repositories: Repositories, tree: Tree, word: str
) -> Iterator[Resource]:
    """A path of the checkout is read from the tree, and any other from where it is."""
    for path in paths:
        parent, name = os.path.split(os.path.abspath(path))
        place = os.path.join(os.path.realpath(parent), name)
        inside = os.path.relpath(place, repositories.top)
        if is_below(os.path.abspath(path), repositories.top):
            inside = os.path.relpath(path, repositories.top)
            confined(path, repositories.top)
        if os.path.isdir(path) and repositories.working_tree.below(inside):
            yield from _plain_objects(tree, sorted(tree.reached_from(inside)), word)
        elif not repositories.working_tree.below(inside):
            yield from load(path, allow_empty=True)
        elif tree.below(inside):
            yield from loads(read_text(tree.path(inside)), name=inside, allow_empty=True)


def _plain_objects(tree: Tree, names: Iterable[str], word: str) -> Iterator[Resource]:
    """A template is no plain YAML. Any other file that seems to hold an app has to be valid."""
    charts = [name.removesuffix("Chart.yaml") for name in tree.files if name.endswith("Chart.yaml")]
    templates = tuple(f"{chart}templates/" for chart in charts)
    for name in names:
        is_yaml = name.lower().endswith(SUFFIXES) and not name.startswith(templates)
        if not (is_yaml and tree.mentions(name, word)):
            continue
        if not tree.mentions(name, GROUP):
            continue
        text = read_text(tree.path(name))
        try:
            yield from loads(text, name=name, allow_empty=True) if _KIND.search(text) else ()
        except InputError:
            # A values file may hold an Application, and a patch list may name the kind.
            is_meant = re.search(r"""(?m)^["']?kind["']?:\s*["']?(Application|Secret)""", text)
            if is_meant and "{{" not in text:
                raise
