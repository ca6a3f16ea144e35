"""Finds a chart's values files as Argo CD resolves `valueFiles`."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from manifest_fixups._errors import ConfigError
from manifest_fixups._model.files import confined
from manifest_fixups.render._source import expand_variables, without_braces

_GLOB = re.compile(r"[*?[]")


class MissingValuesError(ConfigError):
    """A values file does not exist, or a glob for some matches none."""


@dataclass(frozen=True)
class ValuesPaths:
    """Where the paths that an app gives its chart start.

    Args:
        folder: The chart's folder, where a relative path starts.
        root: The top of the chart's repository, or of the part of it that is at hand.
        source_path: The chart's path in its repository, from whose top a leading "/" starts.
        variables: Argo CD's build environment.
        refs: By name, the folder that a leading "$name/" means.
    """

    folder: str
    root: str
    source_path: str
    variables: Mapping[str, str]
    refs: Mapping[str, str] = field(default_factory=dict)

    def path(self, written: str) -> str:
        """Return the path that `written` names, or fail if that leaves its repository."""
        start, relative, root = self._parts(written)
        return confined(_joined(start, relative), root)

    def values_files(self, listed: Sequence[str], ignore_missing: bool = False) -> list[str]:
        """Return the files and URLs for Helm, with each once and at its first place.

        A file that is named keeps that place, even if an earlier glob matches it.
        """
        named = {self.path(written) for written in listed if "://" not in written}
        files: list[str] = []
        for written in listed:
            if "://" in written:
                files.append(written)
            elif os.path.isfile(path := self.path(written)):
                files.append(path)
            elif matches := self._glob(written):
                files += [match for match in matches if match not in named]
            elif not ignore_missing:
                problem = "matches no file" if _GLOB.search(written) else "is not in the repository"
                raise MissingValuesError(f"is among the values files, but {problem}", file=path)
        return list(dict.fromkeys(files))

    def _parts(self, written: str) -> tuple[str, str, str]:
        """Return the folder where a path starts, the path from there, and its repository's top."""
        first, _, rest = written.partition("/")
        if first.startswith("$") and (other := self.refs.get(first[1:])):
            return other, expand_variables(rest, self.variables).lstrip("/"), other
        is_variable = first.startswith("$ARGOCD_") or first[1:] in self.variables
        if re.fullmatch(r"\$[-\w]+", first) and rest and not is_variable:
            raise ConfigError(f"no source has the ref {first[1:]!r}, which a path starts with")
        path = expand_variables(written, self.variables)
        if path.startswith("/"):
            path = os.path.relpath(path.lstrip("/") or ".", self.source_path)
        return self.folder, path, self.root

    def _glob(self, written: str) -> list[str]:
        start, relative, root = self._parts(written)
        if not _GLOB.search(relative):
            return []
        matches = _matches(start or ".", os.path.normpath(relative).split("/"), root)
        return [confined(_joined(match), root) for match in matches]


def _joined(*parts: str) -> str:
    # With "./", Helm cannot take a relative path for a URL to fetch.
    return os.path.join(".", os.path.normpath(os.path.join(*parts)))


def _matches(start: str, steps: list[str], root: str) -> Iterator[str]:
    """Yield the files below `start` that the `steps` of a glob match, in Argo CD's order.

    Unlike Python's, its globs match hidden files, and a folder's own files come first.
    """
    if not steps:
        if os.path.isfile(start):
            yield start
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
