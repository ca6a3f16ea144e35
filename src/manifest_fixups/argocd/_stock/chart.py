"""Renders an app that is a chart, which may read nothing outside its repository."""

import csv
import os
import re
from collections.abc import Iterator

from manifest_fixups import render
from manifest_fixups._errors import ConfigError, InputError
from manifest_fixups._model import Manifest
from manifest_fixups._yaml import read
from manifest_fixups.argocd._stock.request import Request
from manifest_fixups.argocd._stock.value_files import values_files
from manifest_fixups.config import confined
from manifest_fixups.render._helm import dependency_repositories
from manifest_fixups.render._run import flags_named
from manifest_fixups.transforms import DeduplicateCRDs

_FILE_FLAGS = (
    "--values",
    "-f",
    "--set-file",
    "--ca-file",
    "--cert-file",
    "--key-file",
    "--keyring",
)


def render_chart(request: Request, namespace: str | None) -> Manifest:
    app, options = request.app, request.options
    try:
        values = read((options.values or "") + "\n")
    except InputError as error:
        raise ConfigError(f"the parameter values: {error}") from None
    if not isinstance(values, (dict, type(None))):
        raise ConfigError("the parameter values must be a YAML mapping")
    root = str(app.repository_root)
    _confine_chart(".", root, set())
    for path in _files_named_by(request.own_words("HELM_TEMPLATE_OPTIONS")):
        if "://" in path:
            raise ConfigError("HELM_TEMPLATE_OPTIONS may name files of the repository, but no URL")
        confined(path, root)
    manifest = render.chart(
        release=options.release_name or app.app_name or "release",
        namespace=namespace,
        values=values,
        values_files=values_files(request),
        kube_version=app.kube_version,
        api_versions=app.api_versions,
        include_crds=options.include_crds,
        build_dependencies=True,
        args=request.words("HELM_TEMPLATE_OPTIONS"),
        binary=request.sidecar.helm,
        timeout=request.sidecar.timeout,
        allow_empty=True,
    )
    return manifest.apply(DeduplicateCRDs())


def _confine_chart(path: str, root: str, seen: set[str]) -> None:
    """Helm follows every link in a chart, and copies its file:// dependencies from anywhere."""
    if (real := os.path.realpath(confined(path, root))) in seen or not os.path.isdir(real):
        return
    seen.add(real)
    for entry in os.scandir(path):
        if entry.is_symlink() or entry.is_dir():
            _confine_chart(entry.path, root, seen)
    # Helm fetches the dependencies of the top chart, and of no subchart.
    for url in dependency_repositories(path) if path == "." else ():
        if url.startswith("file://"):
            _confine_chart(url.removeprefix("file://") or ".", root, seen)


def _files_named_by(words: list[str]) -> Iterator[str]:
    # A switch can share its dash with -f, as in -gf FILE.
    words = [re.sub(r"^-[gh]+f", "-f", word) for word in words]
    for name, _, value in (flag.partition("=") for flag in flags_named(words, *_FILE_FLAGS)):
        if name != "--set-file":
            yield from [value, *next(csv.reader([value]), ())]
            continue
        if "\\" in value:
            raise ConfigError("--set-file in HELM_TEMPLATE_OPTIONS cannot have a backslash")
        # The value is a list of KEY=PATH, where a path can also be a list in braces.
        for item in value.split(","):
            yield from (part.strip("{}") for part in (item, item.partition("=")[2]))
