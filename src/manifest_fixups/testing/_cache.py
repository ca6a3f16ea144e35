"""Renders once for each set of inputs and file contents."""

from __future__ import annotations

import fcntl
import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from manifest_fixups._model.manifest import Manifest

# A path that may lead out of the folder: to a kustomize base, a local chart or a values file.
_OUTSIDE = re.compile(
    rb"""(?:^|(?<=[\s"'=\[,])|(?<=file://))(?:\.\.(?:/[\w.@+-]+)*|(?:/[\w.@+-]+){3,})"""
)
_FOLLOWED = ("helmfile", "kustomization", "Kustomization", "Chart.yaml")


class RenderCache:
    def __init__(self) -> None:
        self._manifests: dict[str, Manifest] = {}

    def render(
        self, renderer: Callable[..., Manifest], path: Path, options: dict[str, Any]
    ) -> Manifest:
        """A copy, so that what one test changes, no other sees."""
        # helmfile and `helm dependency build` write into the chart, and xdist workers share it.
        writes = renderer.__name__ == "helmfile" or bool(options.get("build_dependencies"))
        with _locked(path, writes):
            key = _fingerprint(renderer.__name__, path, options)
            if key not in self._manifests:
                self._manifests[key] = manifest = renderer(path, **options)
                if writes:
                    self._manifests[_fingerprint(renderer.__name__, path, options)] = manifest
        return self._manifests[key].copy()


@contextmanager
def _locked(path: Path, exclusive: bool) -> Iterator[None]:
    descriptor = os.open(path if path.exists() else os.curdir, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH)
        yield
    finally:
        os.close(descriptor)


def _fingerprint(renderer: str, path: Path, options: dict[str, Any]) -> str:
    environment = sorted(item for item in os.environ.items() if item[0] != "PYTEST_CURRENT_TEST")
    digest = hashlib.sha256(
        ascii((renderer, path, sorted(options.items()), os.getcwd(), environment)).encode()
    )
    folder = path if path.is_dir() or renderer != "helmfile" else path.parent
    named = [Path(file) for file in options.get("values_files", ())]
    for word in (*options.get("args", ()), *options.get("helm_args", ())):
        named += [
            base / word.rpartition("=")[2] for base in (Path(), folder) if not word.endswith("=")
        ]
    for file, content in _contents([folder, *named]):
        digest.update(os.fsencode(file) + hashlib.sha256(content).digest())
    return digest.hexdigest()


def _contents(waiting: list[Path]) -> Iterator[tuple[Path, bytes]]:
    seen = set()
    while waiting:
        path = Path(os.path.realpath(waiting.pop()))
        if path in seen:
            continue
        seen.add(path)
        if os.path.isdir(path):
            waiting += sorted(p for p in path.iterdir() if not _is_tooling(p.name))
        elif os.path.isfile(path) and os.access(path, os.R_OK):
            yield path, (content := path.read_bytes())
            if path.name.startswith(_FOLLOWED) or b"releases:" in content:
                waiting += [path.parent / os.fsdecode(found) for found in _OUTSIDE.findall(content)]


def _is_tooling(name: str) -> bool:
    return name in (".git", ".venv", "__pycache__", "__manifests__") or name.endswith("_cache")
