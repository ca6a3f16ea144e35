"""Local folders that are used in place of servers."""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from manifest_fixups._errors import ConfigError
from manifest_fixups._gitops.app import text_at
from manifest_fixups._gitops.remotes.remote import Remote, unpack
from manifest_fixups._gitops.remotes.versions import is_a_range, newest_in_range
from manifest_fixups._gitops.tree import Tree, copy_files, files_in, is_below
from manifest_fixups._gitops.urls import file_name, url_steps
from manifest_fixups._model.files import confined, first_value_of
from manifest_fixups.render._run.context import Context


class Mirrors:
    """Folders by the start of a URL. One inside the checkout at `top` changes with that."""

    def __init__(self, top: str) -> None:
        self._top = top
        self._folders: dict[tuple[str, ...], str] = {}

    def add(self, folders: Mapping[str, str]) -> None:
        """Add these folders, where no earlier one has the same URL."""
        for url, folder in folders.items():
            path = os.path.normpath(os.path.join(self._top, folder))
            self._folders.setdefault(_comparable(url_steps(url)), path)

    def path_for(self, url: str, checkout: Tree) -> str | None:
        """Return the path that is used in place of a URL, which need not exist."""
        steps = url_steps(url)
        for length in range(len(steps), 0, -1):
            if folder := self._folders.get(_comparable(steps[:length])):
                inside = os.path.relpath(folder, self._top)
                if is_below(folder, self._top) and os.path.exists(checkout.path(inside)):
                    checkout.reached_from(inside)  # This fails on a link out of the repository.
                    folder = checkout.path(inside)
                return confined(os.path.join(folder, *steps[length:]), folder)
        return None

    def files_in(self, checkout: Tree) -> frozenset[str]:
        """Return the files of the checkout that are in a mirror."""
        inner = (path for path in self._folders.values() if is_below(path, self._top))
        paths = (os.path.relpath(path, self._top) for path in inner if path != self._top)
        return frozenset(name for path in paths for name in checkout.below(path))


def _comparable(steps: list[str]) -> tuple[str, ...]:
    return tuple(step.lower().removesuffix(".git") for step in steps)


def from_mirror(remote: Remote, path: str, folder: str, context: Context) -> Tree:
    """Put a file, a chart or an artifact into the empty `folder`, from the `path` of its URL."""
    if remote.sort == "file" and os.path.isfile(path):
        shutil.copyfile(path, os.path.join(folder, file_name(remote.url)))
        return Tree(folder)
    # The URL of an artifact ends in its name.
    chart = confined(os.path.join(path, remote.name), path) if remote.sort == "chart" else path
    versions = _versions_of(chart) if remote.sort != "file" else {}
    version = remote.revision or "*"
    if versions and is_a_range(version):
        version = newest_in_range(versions, version, context)
    found = versions.get(version.removeprefix("v"))
    if not (found or versions) and remote.sort == "artifact" and os.path.isdir(path):
        found = path
    if not found:
        wanted = f"{os.path.basename(chart)}-{remote.revision}.tgz"
        advice = "add it" if remote.sort == "file" else f"add {wanted}, as `helm pull` writes it"
        raise ConfigError(f"its mirror lacks {remote}; {advice}")
    if os.path.isdir(found):
        copy_files(found, files_in(found), folder)
    else:
        unpack(Path(found).read_bytes(), folder, without_top=True)
    return Tree(folder, version)


def _versions_of(chart: str) -> dict[str, str]:
    """Return the paths of a chart by version: its folder, and its archives beside that."""
    parent, name = os.path.split(chart)
    archive = re.compile(rf"{re.escape(name)}-v?(\d.*)\.tgz")
    names = os.listdir(parent) if os.path.isdir(parent) else []
    found = {m[1]: os.path.join(parent, m[0]) for m in map(archive.fullmatch, names) if m}
    if os.path.isfile(described := os.path.join(chart, "Chart.yaml")):
        found[text_at(first_value_of(described), "version").removeprefix("v")] = chart
    return found
