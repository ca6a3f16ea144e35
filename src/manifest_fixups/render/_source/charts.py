"""Renders an app that is a chart, which may read nothing outside its repository."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import Any

from manifest_fixups._errors import ConfigError, RenderError
from manifest_fixups._model import Manifest
from manifest_fixups.render._helm.charts import MISSING_DEPENDENCY, chart, fetch_dependencies
from manifest_fixups.render._helm.confinement import check_paths, check_schemas
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.flags import flags_named
from manifest_fixups.render._run.process import find_program
from manifest_fixups.render._run.scratch import helm_with_logins
from manifest_fixups.render._source.sources import ChartSource
from manifest_fixups.transforms.filters import DeduplicateCRDs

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
    check_paths(".", context)
    for path in _files_named_by(source.untrusted_args):
        if "://" in path:
            raise ConfigError("HELM_TEMPLATE_OPTIONS may name files of the repository, but no URL")
        context.confined(path)

    def template() -> Manifest:
        if context.sandbox.needs_checks:
            check_schemas(".", context)
        return chart(
            release=source.release,
            namespace=source.namespace,
            values=source.values,
            values_files=source.values_files,
            include_crds=source.include_crds,
            binary=source.programs.helm,
            **options,
        )

    try:
        manifest = template()
    except RenderError as error:
        # As in Argo CD, a committed subchart is not replaced by a newer one in its range.
        if MISSING_DEPENDENCY not in error.message:
            raise
        _fetch_dependencies(source, source.fetching(context) if source.fetching else context)
        manifest = template()
    return manifest if source.is_native else manifest.apply(DeduplicateCRDs())


def _fetch_dependencies(source: ChartSource, context: Context) -> None:
    program = find_program(source.programs.helm, "HELM_BINARY", context)
    with helm_with_logins(program, context) as (helm, context):
        fetch_dependencies(helm, ".", context, source.programs.timeout)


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
