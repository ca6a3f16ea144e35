"""Renders an app that is a chart, which may read nothing outside its repository."""

import csv
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Manifest
from manifest_fixups.render._helm import chart, dependency_repositories
from manifest_fixups.render._run import Context, flags_named
from manifest_fixups.render._source.sources import ChartSource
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


def render_chart(source: ChartSource, context: Context, options: dict[str, Any]) -> Manifest:
    _confine_chart(".", context, set())
    for path in _files_named_by(source.untrusted_args):
        if "://" in path:
            raise ConfigError("HELM_TEMPLATE_OPTIONS may name files of the repository, but no URL")
        context.confined(path)
    manifest = chart(
        release=source.release,
        namespace=source.namespace,
        values=source.values,
        values_files=source.values_files,
        include_crds=source.include_crds,
        build_dependencies=True,
        binary=source.programs.helm,
        **options,
    )
    return manifest if source.is_native else manifest.apply(DeduplicateCRDs())


def _confine_chart(path: str, context: Context, seen: set[str]) -> None:
    """Helm follows every link in a chart, and copies its file:// dependencies from anywhere."""
    real = os.path.realpath(context.confined(path))
    if real in seen or not os.path.isdir(real):
        return
    seen.add(real)
    for entry in os.scandir(real):
        if entry.is_symlink() or entry.is_dir():
            _confine_chart(os.path.join(path, entry.name), context, seen)
    # Helm fetches the dependencies of the top chart, and of no subchart.
    for url in dependency_repositories(context.path(path)) if path == "." else ():
        if url.startswith("file://"):
            _confine_chart(url.removeprefix("file://") or ".", context, seen)


def _files_named_by(words: Sequence[str]) -> Iterator[str]:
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
