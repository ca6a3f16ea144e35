"""Checks that Helm would read nothing outside the repository for a chart."""

import csv
import json
import os
import re
from collections.abc import Iterator, Sequence

from manifest_fixups._errors import ConfigError
from manifest_fixups.render._helm.chart_files import chart_parts, dependency_repositories
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.flags import flags_named

# Helm loads whatever one of these names, from a file or a URL, unless it is one of the safe values.
_SAFE_VALUES = {
    **dict.fromkeys(("$ref", "$dynamicRef", "$recursiveRef"), re.compile("#.*", re.DOTALL)),
    "$schema": re.compile(r"https?://json-schema\.org/(draft[-/][-0-9]+/)?schema#?"),
}
_FILE_FLAGS = (
    "--values",
    "-f",
    "--set-file",
    "--ca-file",
    "--cert-file",
    "--key-file",
    "--keyring",
)


def check_paths(chart: str, context: Context) -> None:
    """Fail if a link or a file:// dependency of the `chart` leads out of the repository."""
    seen: set[str] = set()
    _check_links(chart, context, seen)
    # Helm fetches the dependencies of the top chart, and of no subchart.
    for url in dependency_repositories(context.path(chart)):
        if url.startswith("file://"):
            _check_links(os.path.join(chart, url.removeprefix("file://")), context, seen)


def _check_links(path: str, context: Context, seen: set[str]) -> None:
    real = os.path.realpath(context.confined(path))
    if real in seen or not os.path.isdir(real):
        return
    seen.add(real)
    for entry in os.scandir(real):
        if entry.is_symlink() or entry.is_dir():
            _check_links(os.path.join(path, entry.name), context, seen)


def check_flags(words: Sequence[str], context: Context) -> None:
    """Fail if flags for Helm name a URL, or a file outside the repository."""
    for path in _files_named_by(words):
        if "://" in path:
            raise ConfigError("HELM_TEMPLATE_OPTIONS may name files of the repository, but no URL")
        context.confined(path)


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


def check_schemas(chart: str, context: Context) -> None:
    """Fail if the schema of the `chart` or of a subchart draws on any other document."""
    if not (parts := chart_parts(chart, context)):
        raise context.sandbox.refusal("the chart is too large or too damaged to be checked")
    for part in parts:
        if _draws_on_others(part.files.get("values.schema.json") or b"{}"):
            file = f"{part.prefix}values.schema.json"
            raise context.sandbox.refusal("refers to another document, which may be any file", file)


def _draws_on_others(schema: bytes) -> bool:
    entries: list[tuple[str, object]] = []
    try:
        # This sees both values of a key that is repeated.
        json.loads(schema, object_pairs_hook=entries.extend)
    except (ValueError, RecursionError):
        return True
    return any(
        key in _SAFE_VALUES and isinstance(value, str) and not _SAFE_VALUES[key].fullmatch(value)
        for key, value in entries
    )
