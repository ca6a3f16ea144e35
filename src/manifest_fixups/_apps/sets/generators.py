"""The parameters that an ApplicationSet's generators give."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

from manifest_fixups._apps.app import text_at, texts_at
from manifest_fixups._apps.plain_yaml import value_in
from manifest_fixups._apps.repos.tree import Tree
from manifest_fixups._apps.sets.clusters import chosen_clusters
from manifest_fixups._apps.sets.from_git import git_parameters
from manifest_fixups._apps.sets.templates import Style, flattened
from manifest_fixups._data import JsonObject, mapping_at, mappings_at
from manifest_fixups._errors import ConfigError
from manifest_fixups.kube import selector_requirements
from manifest_fixups.kube._api.label_selectors import all_hold
from manifest_fixups.options import suggestion

_NEED_A_SERVICE = ("scmProvider", "pullRequest", "plugin", "clusterDecisionResource")


@dataclass(frozen=True)
class Known:
    """What generators ask: the `tree` of a URL and a revision, and Argo CD's `clusters`."""

    tree: Callable[[str, str], Tree]
    clusters: Sequence[JsonObject]
    warn: Callable[[str], None]


def parameters_of(entry: JsonObject, style: Style, known: Known) -> list[JsonObject]:
    """`entry` is an item of `generators`."""
    sort = sort_of(entry)
    found = _GENERATORS[sort](mapping_at(entry, sort), style, known)
    asked = selector_requirements(entry.get("selector"))
    return [each for each in found if all_hold(asked, flattened(each))] if asked else found


def sort_of(entry: JsonObject) -> str:
    sort = next((key for key in entry if key != "selector"), "")
    if sort in _NEED_A_SERVICE:
        raise ConfigError(f"its {sort} generator needs a service, so its apps are not rendered")
    if sort not in _GENERATORS:
        raise ConfigError(f"{sort!r} is no generator; {suggestion(sort, _GENERATORS)}")
    return sort


def merged(under: JsonObject, over: JsonObject) -> JsonObject:
    result = dict(under)
    for key, value in over.items():
        are_mappings = isinstance(value, dict) and isinstance(result.get(key), dict)
        result[key] = merged(result[key], value) if are_mappings else value
    return result


def _list(generator: JsonObject, style: Style, _: Known) -> list[JsonObject]:
    elements = list(mappings_at(generator, ("elements", "*")))
    if not style.is_go:
        for element in elements:
            given = mapping_at(element, "values") | {
                key: value for key, value in element.items() if key != "values"
            }
            if key := next((k for k, v in given.items() if not isinstance(v, str)), None):
                raise ConfigError(f"{key} of a list's element must be a string; put it in quotes")
    more = value_in(text_at(generator, "elementsYaml"), "elementsYaml")
    return [style.shaped(each) for each in (*elements, *mappings_at(more, ("*",)))]


def _git(generator: JsonObject, style: Style, known: Known) -> list[JsonObject]:
    tree = known.tree(text_at(generator, "repoURL"), text_at(generator, "revision"))
    return _with_values(list(git_parameters(generator, tree, style)), generator, style)


def _clusters(generator: JsonObject, style: Style, known: Known) -> list[JsonObject]:
    if not known.clusters:
        known.warn("no cluster Secret is known, so it has only Argo CD's own; see --clusters")
    chosen = [style.shaped(each) for each in chosen_clusters(generator, known.clusters)]
    found = _with_values(chosen, generator, style)
    return [{"clusters": found}] if generator.get("flatList") and found else found


def _with_values(found: list[JsonObject], generator: JsonObject, style: Style) -> list[JsonObject]:
    if not (values := mapping_at(generator, "values")):
        return found
    pairs = zip(found, style.fill(values, found), strict=True)
    return [each | style.shaped({"values": filled}) for each, filled in pairs]


def _matrix(generator: JsonObject, style: Style, known: Known) -> list[JsonObject]:
    children = list(mappings_at(generator, ("generators", "*")))
    if len(children) != 2:
        raise ConfigError("a matrix needs exactly two generators")
    firsts, found = parameters_of(children[0], style, known), []
    # The second's values see its own parameters alone, and all else in it sees the first's.
    sort = sort_of(children[1])
    inner = dict(mapping_at(children[1], sort))
    values = {"values": inner.pop("values", None)}
    for first, child in zip(firsts, style.fill(children[1] | {sort: inner}, firsts), strict=True):
        for second in parameters_of(child | {sort: child[sort] | values}, style, known):
            clashes = [key for key in first.keys() & second.keys() if first[key] != second[key]]
            if clashes and not style.is_go:
                raise ConfigError(f"both generators of a matrix set {min(clashes)}; rename one")
            found.append(merged(second, first))
    return found


def _merge(generator: JsonObject, style: Style, known: Known) -> list[JsonObject]:
    children, keys = mappings_at(generator, ("generators", "*")), texts_at(generator, "mergeKeys")
    tables = []
    for found in (parameters_of(each, style, known) for each in children):
        tables.append({repr([each.get(key) for key in keys]): each for each in found})
        if len(tables[-1]) < len(found):
            raise ConfigError("two results of one generator have the same mergeKeys")
    if len(tables) < 2 or not keys:
        raise ConfigError("a merge needs mergeKeys, and at least two generators")
    return [reduce(merged, (each.get(key, {}) for each in tables)) for key in tables[0]]


_GENERATORS: dict[str, Callable[[JsonObject, Style, Known], list[JsonObject]]] = {
    "list": _list,
    "git": _git,
    "clusters": _clusters,
    "matrix": _matrix,
    "merge": _merge,
}
