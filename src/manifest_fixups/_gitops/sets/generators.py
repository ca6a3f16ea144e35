"""Runs the generators of an ApplicationSet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce

from manifest_fixups._data import JsonObject, mapping_at, mappings_at, merged
from manifest_fixups._errors import ConfigError
from manifest_fixups._gitops.app import MOST_APPS, normalized, text_at, texts_at
from manifest_fixups._gitops.clusters import chosen_clusters
from manifest_fixups._gitops.go_templates import StringMap
from manifest_fixups._gitops.sets.git_generator import chosen_files, git_parameters
from manifest_fixups._gitops.sets.templates import Style, flattened
from manifest_fixups._gitops.tree import Tree
from manifest_fixups._model.files import first_value_in
from manifest_fixups.kube import selector_requirements
from manifest_fixups.kube._api.label_selectors import all_hold
from manifest_fixups.options import suggestion


@dataclass(frozen=True)
class Known:
    """What generators ask: the `tree` of a URL and a revision, and Argo CD's `clusters`.

    They `warn` where they lack clusters, and tell which files they have `read`. A generator
    that needs a service is `given` its results, by the name of its sort.
    """

    tree: Callable[[str, str], Tree]
    clusters: Sequence[JsonObject]
    warn: Callable[[], None]
    read: Callable[[Tree, list[str]], None]
    given: Callable[[str], Sequence[JsonObject]]


def parameters_of(entry: JsonObject, style: Style, known: Known) -> list[JsonObject]:
    """Return the parameters that one `entry` of a set's `generators` gives."""
    sort = sort_of(entry)
    found = _GENERATORS[sort](mapping_at(entry, sort), style, known)
    asked = selector_requirements(entry.get("selector"))
    return (
        [parameters for parameters in found if all_hold(asked, flattened(parameters))]
        if asked
        else found
    )


def sort_of(entry: JsonObject) -> str:
    sort = next((key for key in entry if key != "selector"), "")
    if sort not in _GENERATORS:
        raise ConfigError(f"{sort!r} is no generator; {suggestion(sort, _GENERATORS)}")
    return sort


def _list(generator: JsonObject, style: Style, _: Known) -> list[JsonObject]:
    elements = list(mappings_at(generator, ("elements", "*")))
    if not style.is_go:
        for element in elements:
            given = mapping_at(element, "values") | {
                key: value for key, value in element.items() if key != "values"
            }
            if key := next((k for k, v in given.items() if not isinstance(v, str)), None):
                raise ConfigError(f"{key} of a list's element must be a string; put it in quotes")
    more = first_value_in(text_at(generator, "elementsYaml"), "elementsYaml")
    return [*map(style.shaped, elements), *mappings_at(more, ("*",))]


def _git(generator: JsonObject, style: Style, known: Known) -> list[JsonObject]:
    tree = known.tree(text_at(generator, "repoURL"), text_at(generator, "revision"))
    known.read(tree, chosen_files(generator, tree))
    return _with_values(list(git_parameters(generator, tree, style)), generator, style)


def _clusters(generator: JsonObject, style: Style, known: Known) -> list[JsonObject]:
    if not known.clusters:
        known.warn()
    chosen = map(_with_string_maps, chosen_clusters(generator, known.clusters))
    found = _with_values(list(map(style.shaped, chosen)), generator, style)
    return [{"clusters": found}] if generator.get("flatList") else found


def _with_string_maps(cluster: JsonObject) -> JsonObject:
    metadata = {key: StringMap(own) for key, own in mapping_at(cluster, "metadata").items() if own}
    return cluster | {"metadata": metadata} if metadata else cluster


def _from_a_service(
    sort: str, generator: JsonObject, style: Style, known: Known
) -> list[JsonObject]:
    """Return the results that the user has given, with those parameters that follow from them."""
    found = []
    for given in known.given(sort):
        if sort == "plugin":
            given = {"generator": {"input": mapping_at(generator, "input")}} | given
        elif sort == "pullRequest":
            # Without a commit, the sample is the checkout.
            commit = text_at(given, "head_sha") or "HEAD"
            given = {
                "head_sha": commit,
                "head_short_sha": commit[:8],
                "head_short_sha_7": commit[:7],
                "branch_slug": normalized(text_at(given, "branch")).replace(".", "-")[:50],
            } | given
        found.append(style.shaped(given))
    return _with_values(found, generator, style)


def _with_values(found: list[JsonObject], generator: JsonObject, style: Style) -> list[JsonObject]:
    if not (values := mapping_at(generator, "values")):
        return found
    pairs = zip(found, style.fill(values, found), strict=True)
    return [given | style.shaped({"values": StringMap(filled)}) for given, filled in pairs]


def _matrix(generator: JsonObject, style: Style, known: Known) -> list[JsonObject]:
    children = list(mappings_at(generator, ("generators", "*")))
    if len(children) != 2:
        raise ConfigError("a matrix needs exactly two generators")
    firsts, found = parameters_of(children[0], style, known), []
    for first, child in zip(firsts, _filled_in(children[1], style, firsts), strict=True):
        for second in parameters_of(child, style, known):
            clashes = [key for key in first.keys() & second.keys() if first[key] != second[key]]
            if clashes and not style.is_go:
                raise ConfigError(f"both generators of a matrix set {min(clashes)}; rename one")
            found.append(merged(second, first))
        if len(found) > MOST_APPS:
            raise ConfigError(f"a matrix gives more than the limit of {MOST_APPS:,} results")
    return found


def _filled_in(entry: JsonObject, style: Style, firsts: list[JsonObject]) -> list[JsonObject]:
    """Return the second generator of a matrix, filled in with each result of the first."""
    sort = sort_of(entry)
    inner = dict(mapping_at(entry, sort))
    # What these need of the second generator's own parameters is left for that one.
    values = style.fill_known(mapping_at(inner.pop("values", None)), firsts)
    pairs = zip(style.fill(entry | {sort: inner}, firsts), values, strict=True)
    return [child | {sort: child[sort] | {"values": own}} for child, own in pairs]


def _merge(generator: JsonObject, style: Style, known: Known) -> list[JsonObject]:
    children, keys = mappings_at(generator, ("generators", "*")), texts_at(generator, "mergeKeys")
    tables = []
    for found in (parameters_of(child, style, known) for child in children):
        tables.append(
            {repr([parameters.get(key) for key in keys]): parameters for parameters in found}
        )
        if len(tables[-1]) < len(found):
            raise ConfigError("two results of one generator have the same mergeKeys")
    if len(tables) < 2 or not keys:
        raise ConfigError("a merge needs mergeKeys, and at least two generators")
    return [reduce(merged, (table.get(key, {}) for table in tables)) for key in tables[0]]


_GENERATORS: dict[str, Callable[[JsonObject, Style, Known], list[JsonObject]]] = {
    "list": _list,
    "git": _git,
    "clusters": _clusters,
    "matrix": _matrix,
    "merge": _merge,
    **{
        sort: partial(_from_a_service, sort)
        for sort in ("scmProvider", "pullRequest", "plugin", "clusterDecisionResource")
    },
}
