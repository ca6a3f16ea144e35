"""Resolves a chart's `values-files` as Argo CD resolves `valueFiles`."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from manifest_fixups._errors import ConfigError
from manifest_fixups.argocd._app import path_from_root
from manifest_fixups.argocd._stock.request import Request
from manifest_fixups.config import confined

_GLOB = re.compile(r"[*?[]")


def values_files(request: Request) -> list[str]:
    """Each file once, at its first place. One that is also named keeps that place over a glob's."""
    root = str(request.app.repository_root)
    paths = [os.path.normpath(_expanded(request, each)) for each in request.options.values_files]
    files: list[str] = []
    for path in paths:
        if not _GLOB.search(path):
            files.append(path)
        elif matches := list(_matches(".", path.split("/"), root)):
            files += [each for each in matches if each not in paths]
        else:
            raise ConfigError("in values-files matches no file", file=path)
    # With "./", Helm cannot take a name for a URL to fetch.
    return [confined(f"./{file}", root) for file in dict.fromkeys(files)]


def _expanded(request: Request, written: str) -> str:
    """Build variables are expanded, and a leading "/" is the repository's root."""

    def value(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        is_build_variable = name.startswith(("ARGOCD_APP_", "KUBE_"))
        return os.environ.get(name, "") if is_build_variable else found[0]

    path = re.sub(r"\$(?:(\w+)|\{(\w+)\})", value, written)
    return path_from_root(request.app, path) if path.startswith("/") else path


def _matches(start: str, steps: list[str], root: str) -> Iterator[str]:
    """Unlike Python's, Argo CD's globs match hidden files, and a folder's own files come first."""
    if not steps:
        if os.path.isfile(start):
            yield os.path.normpath(start)
        return
    if not os.path.isdir(confined(start, root)):
        return
    step, *rest = steps
    names = sorted(os.listdir(start))
    if step == "**":
        yield from _matches(start, rest or ["*"], root)
        for path in (os.path.join(start, name) for name in names):
            if not os.path.islink(path):
                yield from _matches(path, steps, root)
        return
    patterns = without_braces(step.replace("[^", "[!"))
    for name in [step] if step == ".." else names:
        if any(fnmatchcase(name, pattern) for pattern in patterns):
            yield from _matches(os.path.join(start, name), rest, root)


def without_braces(pattern: str) -> list[str]:
    """A glob of Argo CD's takes alternatives such as {a,b}."""
    if not (group := re.search(r"\{([^{}]*)\}", pattern)):
        return [pattern] if pattern else []
    before, after = pattern[: group.start()], pattern[group.end() :]
    return [each for word in group[1].split(",") for each in without_braces(before + word + after)]
