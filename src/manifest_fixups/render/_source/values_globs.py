"""Resolves a chart's values files as Argo CD resolves `valueFiles`."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from manifest_fixups._errors import ConfigError
from manifest_fixups.render._run.context import Context

_GLOB = re.compile(r"[*?[]")


def values_files(written: Sequence[str], context: Context) -> list[str]:
    """Each file once, at its first place. One that is also named keeps that place over a glob's."""
    paths = list(map(os.path.normpath, written))
    files: list[str] = []
    for path in paths:
        if not _GLOB.search(path):
            files.append(path)
        elif matches := list(_matches(".", path.split("/"), context)):
            files += [each for each in matches if each not in paths]
        else:
            raise ConfigError("is a glob among the values files, and matches no file", file=path)
    for file in files:
        context.confined(f"./{file}")
    # With "./", Helm cannot take a name for a URL to fetch.
    return [f"./{file}" for file in dict.fromkeys(files)]


def _matches(start: str, steps: list[str], context: Context) -> Iterator[str]:
    """Unlike Python's, Argo CD's globs match hidden files, and a folder's own files come first."""
    if not steps:
        if os.path.isfile(context.path(start)):
            yield os.path.normpath(start)
        return
    if not os.path.isdir(context.confined(start)):
        return
    step, *rest = steps
    names = sorted(os.listdir(context.path(start)))
    if step == "**":
        yield from _matches(start, rest or ["*"], context)
        for path in (os.path.join(start, name) for name in names):
            if not os.path.islink(context.path(path)):
                yield from _matches(path, steps, context)
        return
    patterns = without_braces(step.replace("[^", "[!"))
    for name in [step] if step == ".." else names:
        if any(fnmatchcase(name, pattern) for pattern in patterns):
            yield from _matches(os.path.join(start, name), rest, context)


def without_braces(pattern: str) -> list[str]:
    """A glob of Argo CD's takes alternatives such as {a,b}."""
    if not (group := re.search(r"\{([^{}]*)\}", pattern)):
        return [pattern] if pattern else []
    before, after = pattern[: group.start()], pattern[group.end() :]
    return [each for word in group[1].split(",") for each in without_braces(before + word + after)]
