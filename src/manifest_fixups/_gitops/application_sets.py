"""Runs an ApplicationSet's generators, and fills in its template."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import reduce
from pathlib import PurePosixPath

from manifest_fixups._data import JsonObject, JsonValue, dig, mapping_at, mappings_at, merge_patched
from manifest_fixups._errors import ConfigError
from manifest_fixups._gitops.app import FINALIZER, App, text_at, texts_at
from manifest_fixups._gitops.clusters import chosen_clusters
from manifest_fixups._gitops.set_templates import Style, flattened, normalized
from manifest_fixups._gitops.tree import Tree
from manifest_fixups._model.files import first_value_in, first_value_of
from manifest_fixups.kube import selector_requirements
from manifest_fixups.kube._api.label_selectors import all_hold
from manifest_fixups.kube._cluster import ARGOCD_GROUP
from manifest_fixups.options import suggestion
from manifest_fixups.render._run.context import Context

_NEED_A_SERVICE = ("scmProvider", "pullRequest", "plugin", "clusterDecisionResource")


def git_parameters(generator: JsonObject, tree: Tree, style: Style) -> Iterator[JsonObject]:
    prefix = text_at(generator, "pathParamPrefix")
    if generator.get("directories"):
        folders = {str(parent) for name in tree.files for parent in PurePosixPath(name).parents}
        # Argo CD does not look into hidden folders.
        visible = sorted(folder for folder in folders if "/." not in f"/{folder}")
        for folder in _chosen(generator, "directories", visible, _is_folder_match):
            yield _path_parameters(folder, None, prefix, style)
    elif generator.get("files"):
        for name in _chosen(generator, "files", tree.files, _is_file_match):
            place = _path_parameters(posixpath.dirname(name) or ".", name, prefix, style)
            yield from (style.shaped(content) | place for content in _mappings_in(tree, name))
    else:
        raise ConfigError("a git generator needs directories or files")


def _chosen(
    generator: JsonObject, key: str, paths: list[str], matches: Callable[[str, str], bool]
) -> Iterator[str]:
    entries = list(mappings_at(generator, (key, "*")))
    for path in paths if entries else ():
        found = [entry for entry in entries if matches(path, text_at(entry, "path"))]
        if found and not any(entry.get("exclude") for entry in found):
            yield path


def _is_folder_match(path: str, glob: str) -> bool:
    """Say whether a folder matches a glob in which a star does not match a slash."""
    names, globs = path.split("/"), glob.replace("[^", "[!").split("/")
    return len(names) == len(globs) and all(map(fnmatchcase, names, globs))


def _is_file_match(path: str, glob: str) -> bool:
    """Say whether a file matches a pathspec of git, in which a star also matches a slash."""
    glob = posixpath.normpath(glob)
    return fnmatchcase(path, glob.replace("[^", "[!")) or path.startswith(f"{glob}/")


def _mappings_in(tree: Tree, name: str) -> list[JsonObject]:
    content = first_value_of(tree.path(name))
    found = content if isinstance(content, list) else [content or {}]
    if not all(isinstance(item, dict) for item in found):
        raise ConfigError("must hold a mapping or a list of them, for a git generator", file=name)
    return found


def _path_parameters(folder: str, file: str | None, prefix: str, style: Style) -> JsonObject:
    names = {"basename": posixpath.basename(folder)}
    if file:
        names["filename"] = posixpath.basename(file)
    names |= {f"{key}Normalized": normalized(name) for key, name in names.items()}
    segments = folder.split("/")
    if style.is_go:
        path = {"path": {"path": folder, "segments": segments, **names}}
        return {prefix: path} if prefix else path
    start = f"{prefix}.path" if prefix else "path"
    return {
        start: folder,
        **{f"{start}.{key}": name for key, name in names.items()},
        **{f"{start}[{number}]": name for number, name in enumerate(segments)},
    }


@dataclass(frozen=True)
class Known:
    """What generators ask: the `tree` of a URL and a revision, and Argo CD's `clusters`.

    They `warn` where they may have missed apps, and tell which files they have `read`.
    """

    tree: Callable[[str, str], Tree]
    clusters: Sequence[JsonObject]
    warn: Callable[[str], None]
    read: Callable[[Tree, list[str]], None]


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
    more = first_value_in(text_at(generator, "elementsYaml"), "elementsYaml")
    return [style.shaped(element) for element in (*elements, *mappings_at(more, ("*",)))]


def _git(generator: JsonObject, style: Style, known: Known) -> list[JsonObject]:
    tree = known.tree(text_at(generator, "repoURL"), text_at(generator, "revision"))
    known.read(tree, list(_chosen(generator, "files", tree.files, _is_file_match)))
    return _with_values(list(git_parameters(generator, tree, style)), generator, style)


def _clusters(generator: JsonObject, style: Style, known: Known) -> list[JsonObject]:
    if not known.clusters:
        known.warn("no cluster Secret is known, so it has only Argo CD's own; see --clusters")
    chosen = [style.shaped(cluster) for cluster in chosen_clusters(generator, known.clusters)]
    found = _with_values(chosen, generator, style)
    return [{"clusters": found}] if generator.get("flatList") and found else found


def _with_values(found: list[JsonObject], generator: JsonObject, style: Style) -> list[JsonObject]:
    if not (values := mapping_at(generator, "values")):
        return found
    pairs = zip(found, style.fill(values, found), strict=True)
    return [parameters | style.shaped({"values": filled}) for parameters, filled in pairs]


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
}


def applications_of(app_set: App, known: Known, context: Context) -> Iterator[JsonObject]:
    spec, style = app_set.spec, Style.of(app_set.spec, context)
    for entry in mappings_at(spec, ("generators", "*")):
        parameters = parameters_of(entry, style, known)
        own = _without_blanks(mapping_at(entry, sort_of(entry), "template"))
        template = merged(mapping_at(spec, "template"), own)
        for body, patch in style.fill([template, text_at(spec, "templatePatch")], parameters):
            yield _application(app_set, body, first_value_in(patch, "templatePatch") or {})


def _application(app_set: App, body: JsonObject, patch: JsonValue) -> JsonObject:
    if not isinstance(patch, dict):
        raise ConfigError("its templatePatch must give a mapping")
    # A patch cannot move an app to another project.
    project = {"spec": {"project": dig(body, ("spec", "project"))}}
    finalizers = texts_at(body, "metadata", "finalizers")
    if not (finalizers or dig(app_set.spec, ("syncPolicy", "preserveResourcesOnDeletion"))):
        finalizers = [FINALIZER]
    # The patch is a strategic merge, which joins this list unless it sets it to null.
    if mapping_at(patch, "metadata").get("finalizers", ()) is None:
        finalizers = []
    finalizers = list(dict.fromkeys([*texts_at(patch, "metadata", "finalizers"), *finalizers]))
    body = merge_patched(merge_patched(body, patch), project)
    metadata = mapping_at(body, "metadata") | {"namespace": app_set.home}
    metadata |= {"finalizers": finalizers} if finalizers else {}
    type_ = {"apiVersion": f"{ARGOCD_GROUP}/v1alpha1", "kind": "Application"}
    return {**type_, "metadata": metadata, "spec": body["spec"]}


def _without_blanks(template: JsonObject) -> JsonObject:
    """Return a generator's template without the required fields that it leaves empty."""
    cleaned = {k: _without_blanks(v) if isinstance(v, dict) else v for k, v in template.items()}
    return {key: value for key, value in cleaned.items() if value}
