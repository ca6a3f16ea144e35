"""Learns from helmfile which release it is about to render.

`helmfile build` would tell, but it runs the hooks a second time. `helmfile template` tells too, in
one place: it fills a release's fields into --output-dir-template, and makes that folder just before
it calls Helm. So the template spells the fields as a path, and nothing is ever written there.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote_plus

from manifest_fixups._errors import RenderError
from manifest_fixups._model import Origin
from manifest_fixups.render._source import release_origin

# Each "=" keeps an empty value from being no folder at all.
_FIELDS = (
    "/={{ urlquery .Release.Name }}/={{ urlquery .Release.Namespace }}"
    "/={{ urlquery .Environment.Name }}/={{ .Release.CreateNamespace }}"
)
_NEEDS = "{{ range .Release.Needs }}/={{ urlquery . }}{{ end }}"
_STATE_FILE = "/state{{ .State.AbsPath }}/end"


@dataclass(frozen=True)
class Release:
    """A release as its helmfile has it.

    Args:
        name: Its name.
        namespace: Its namespace, which may be empty.
        environment: The name of helmfile's environment.
        create_namespace: Its own setting, if it has one.
        needs: The releases that it needs, each as "namespace/name".
        state_file: The absolute path of the file that declares it.
    """

    name: str
    namespace: str
    environment: str
    create_namespace: bool | None
    needs: tuple[str, ...]
    state_file: str

    def __str__(self) -> str:
        return f"{self.name} in {self.namespace}" if self.namespace else self.name


def output_dir_template(folder: Path, with_needs: bool) -> str:
    return f"{folder}{_FIELDS}{_NEEDS if with_needs else ''}{_STATE_FILE}"


def take_release(folder: Path) -> Release:
    """Return the release that helmfile has just spelt below `folder`, which is then emptied."""
    # For a post-renderer under Helm 3, helmfile makes the last release's folder again, to fill it.
    leaves = [path for path, folders, files in os.walk(folder) if not folders and not files]
    leaves = [path for path in leaves if path.endswith("/end")]
    if len(leaves) != 1:
        raise RenderError("helmfile called Helm for something that belongs to no release")
    shutil.rmtree(folder)
    fields, _, state_file = os.path.relpath(leaves[0], folder).partition("/state/")
    name, namespace, environment, creates, *needs = (
        unquote_plus(field.removeprefix("=")) for field in fields.split("/")
    )
    return Release(
        name,
        namespace,
        environment,
        {"true": True, "false": False}.get(creates),
        tuple(_full_name(need, namespace) for need in needs),
        os.sep + os.path.dirname(state_file),
    )


def _full_name(need: str, namespace: str) -> str:
    """Turn a need, which is NAME, NAMESPACE/NAME or CONTEXT/NAMESPACE/NAME, into the second."""
    return "/".join([namespace, *need.split("/")][-2:])


def origins(
    releases: list[Release], fallback: str | None, creates_namespace: Callable[[Release], bool]
) -> Iterator[Origin]:
    """Yield the Origin of each release. `fallback` is the namespace of one that has none."""
    needs = _all_needs(releases, fallback)
    for release in releases:
        yield release_origin(release.name, release.namespace or fallback).replace(
            create_namespace=creates_namespace(release),
            needs=needs[_with_fallback(f"{release.namespace}/{release.name}", fallback)],
        )


def _all_needs(releases: list[Release], fallback: str | None) -> dict[str, tuple[str, ...]]:
    """Return each release's direct and indirect needs.

    The release in between may have no object to carry them.
    """
    direct = {
        _with_fallback(f"{release.namespace}/{release.name}", fallback): [
            _with_fallback(need, fallback) for need in release.needs
        ]
        for release in releases
    }
    every = {}
    for name, own in direct.items():
        found, waiting = dict.fromkeys(own), list(own)
        while waiting:
            further = [need for need in direct.get(waiting.pop(), ()) if need not in found]
            found |= dict.fromkeys(further)
            waiting += further
        every[name] = tuple(found)
    return every


def _with_fallback(release: str, fallback: str | None) -> str:
    return f"{fallback or ''}{release}" if release.startswith("/") else release
