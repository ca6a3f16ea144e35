"""The parameters of the git generator."""

import posixpath
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from manifest_fixups._apps.app import text_at
from manifest_fixups._apps.plain_yaml import value_of
from manifest_fixups._apps.repos.tree import Tree
from manifest_fixups._apps.sets.templates import Style, normalized
from manifest_fixups._data import JsonObject, mappings_at
from manifest_fixups._errors import ConfigError


def git_parameters(generator: JsonObject, tree: Tree, style: Style) -> Iterator[JsonObject]:
    prefix = text_at(generator, "pathParamPrefix")
    if generator.get("directories"):
        folders = {str(each) for name in tree.files for each in PurePosixPath(name).parents}
        # Argo CD does not look into hidden folders.
        visible = sorted(each for each in folders if "/." not in f"/{each}")
        for folder in _chosen(generator, "directories", visible, _is_folder_match):
            yield _path_parameters(folder, None, prefix, style)
    elif generator.get("files"):
        for name in _chosen(generator, "files", tree.files, _is_file_match):
            place = _path_parameters(posixpath.dirname(name) or ".", name, prefix, style)
            yield from (style.shaped(each) | place for each in _mappings_in(tree, name))
    else:
        raise ConfigError("a git generator needs directories or files")


def _chosen(
    generator: JsonObject, key: str, paths: list[str], matches: Callable[[str, str], bool]
) -> Iterator[str]:
    entries = list(mappings_at(generator, (key, "*")))
    for path in paths:
        found = [each for each in entries if matches(path, text_at(each, "path"))]
        if found and not any(each.get("exclude") for each in found):
            yield path


def _is_folder_match(path: str, glob: str) -> bool:
    """Here a star stays within one name."""
    names, globs = path.split("/"), glob.replace("[^", "[!").split("/")
    return len(names) == len(globs) and all(map(fnmatchcase, names, globs))


def _is_file_match(path: str, glob: str) -> bool:
    """This is a pathspec of git's, where a star also matches a slash."""
    glob = posixpath.normpath(glob)
    return fnmatchcase(path, glob.replace("[^", "[!")) or path.startswith(f"{glob}/")


def _mappings_in(tree: Tree, name: str) -> list[JsonObject]:
    content = value_of(tree.path(name))
    found = content if isinstance(content, list) else [content or {}]
    if not all(isinstance(each, dict) for each in found):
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
