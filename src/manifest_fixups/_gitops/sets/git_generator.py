"""The parameters that a git generator gives for the folders or the files of a repository."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase

from manifest_fixups._data import JsonObject, mappings_at
from manifest_fixups._errors import ConfigError
from manifest_fixups._gitops.app import normalized, text_at
from manifest_fixups._gitops.sets.templates import Style
from manifest_fixups._gitops.tree import Tree
from manifest_fixups._model.files import first_value_of


def git_parameters(generator: JsonObject, tree: Tree, style: Style) -> Iterator[JsonObject]:
    prefix = text_at(generator, "pathParamPrefix")
    if generator.get("directories"):
        chosen = _chosen(generator, "directories", tree.folders, _is_folder_match)
        # Argo CD does not look into hidden folders.
        for folder in (folder for folder in chosen if "/." not in f"/{folder}"):
            yield _path_parameters(folder, None, prefix, style)
    elif generator.get("files"):
        for name in chosen_files(generator, tree):
            place = _path_parameters(posixpath.dirname(name) or ".", name, prefix, style)
            yield from (style.shaped(content) | place for content in _mappings_in(tree, name))
    else:
        raise ConfigError("a git generator needs directories or files")


def chosen_files(generator: JsonObject, tree: Tree) -> list[str]:
    return _chosen(generator, "files", tree.files, _is_file_match)


def _chosen(
    generator: JsonObject, key: str, paths: list[str], matches: Callable[[str, str], bool]
) -> list[str]:
    """Return those of the sorted `paths` that an entry under `key` lists, and none excludes."""
    included, excluded = set[str](), set[str]()
    for entry in mappings_at(generator, (key, "*")):
        glob = text_at(entry, "path")
        # A matrix asks once for each of many folders, so only those paths are tried that can match.
        start = re.split(r"[*?[]", posixpath.normpath(glob))[0]
        candidates = paths[bisect_left(paths, start) : bisect_left(paths, f"{start}\U0010ffff")]
        found = excluded if entry.get("exclude") else included
        found.update(path for path in candidates if matches(path, glob))
    return sorted(included - excluded)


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
