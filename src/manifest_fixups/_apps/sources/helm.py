"""A Helm source."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from manifest_fixups._apps.app import text_at, texts_at
from manifest_fixups._apps.once import Once
from manifest_fixups._apps.repos.tree import Tree
from manifest_fixups._apps.sources.job import Job, Plan
from manifest_fixups._apps.sources.private_remotes import context_for_dependencies
from manifest_fixups._apps.sources.workspace import sandboxed
from manifest_fixups._data import JsonObject, mapping_at, mappings_at
from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Manifest
from manifest_fixups._yaml.verified import write
from manifest_fixups.render._helm.dependencies import dependency_repositories
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._source.rendering import render_source
from manifest_fixups.render._source.sources import ChartSource
from manifest_fixups.render._source.values_globs import values_files

_SWITCHES = {"skipTests": "--skip-tests", "skipSchemaValidation": "--skip-schema-validation"}


def chart_plan(job: Job, built: Once[None]) -> Plan:
    """`built` has the charts whose dependencies have been fetched."""
    options = mapping_at(job.source, "helm")
    files, named = _values_files(job, options)
    args = []
    for each in mappings_at(options, ("parameters", "*")):
        flag = "--set-string" if each.get("forceString") else "--set"
        args.append(
            f"{flag}={text_at(each, 'name')}={_escaped(job.expand(text_at(each, 'value')))}"
        )
    for each in mappings_at(options, ("fileParameters", "*")):
        tree, path = _located(job, text_at(each, "path"))
        # Helm would take what follows a comma for a further file.
        if not re.fullmatch(r"(?:[^,=\\]|\\\.)+", name := text_at(each, "name")) or "\\" in path:
            raise ConfigError("a name in fileParameters must be one key, such as a.b")
        named.append((tree, path))
        args.append(f"--set-file={name}={_escaped(tree.path(path))}")
    args += [flag for key, flag in _SWITCHES.items() if options.get(key)]
    dependencies = dependency_repositories(job.folder)

    def render() -> Manifest:
        start = Context.current().replace(folder=job.folder, root=job.tree.folder)
        source = ChartSource(
            programs=job.programs_for(options),
            release=text_at(options, "releaseName") or job.app.name,
            namespace=text_at(options, "namespace") or job.app.namespace,
            values=_inline_values(options),
            values_files=files,
            include_crds=not options.get("skipCrds"),
            args=args,
            is_native=True,
            fetching=partial(context_for_dependencies, job, dependencies, start),
        )
        with sandboxed(start, job, [source.programs.helm]) as context:
            # A chart's first render writes its dependencies into it, and the others wait for that.
            with built.lock(("first", job.folder)):
                if dependencies and job.folder not in built:
                    manifest = render_source(source, context)
                    built.get(job.folder, lambda: None)
                    return manifest
            return render_source(source, context)

    named += [(job.tree, path) for path in _chart_folders(job.tree, job.path, set())]
    inputs = [(tree, tree.reached_from(path)) for tree, path in named]
    return Plan(render, inputs, any(not url.startswith("file://") for url in dependencies))


def _values_files(job: Job, options: JsonObject) -> tuple[list[str], list[tuple[Tree, str]]]:
    """What Helm is given, and those of them that are files of a tree."""
    listed = texts_at(options, "valueFiles")
    places = {each: _located(job, each) for each in listed if "://" not in each}
    plain = {tree.path(path) for tree, path in places.values()}
    files, named = [], []
    for written in listed:
        if written not in places:
            if not written.startswith(("http://", "https://")):
                problem = f"a values file of {written.partition('://')[0]}:// needs a Helm plugin"
                raise ConfigError(f"{problem}, and is not rendered")
            files.append(written)
            continue
        tree, path = places[written]
        matches = [path] if os.path.isfile(tree.path(path)) else []
        if not matches:
            with suppress(ConfigError):
                globbed = values_files([path], Context({}, tree.folder, tree.folder))
                matches = [each for each in globbed if tree.path(each) not in plain]
        if not (matches or options.get("ignoreMissingValueFiles")):
            problem = "is among valueFiles, but is not in the repository"
            raise ConfigError(f"{problem}; add it, or set ignoreMissingValueFiles", file=path)
        files += [tree.path(each) for each in matches]
        named += [(tree, each) for each in matches]
    return files, named


def _located(job: Job, written: str) -> tuple[Tree, str]:
    """A path starts at the chart, with "/" at the repository's root, or with "$ref" at another."""
    first, _, rest = written.partition("/")
    if first[:1] == "$" and first[1:] in job.refs:
        return job.refs[first[1:]], os.path.normpath(job.expand(rest).lstrip("/"))
    if re.fullmatch(r"\$[-\w]+", first) and rest and not first.startswith("$ARGOCD_"):
        raise ConfigError(f"no source has the ref {first[1:]!r}, which a path starts with")
    path = job.expand(written)
    path = path.lstrip("/") if path[:1] == "/" else os.path.join(job.path, path)
    return job.tree, os.path.normpath(path)


def _inline_values(options: JsonObject) -> str:
    """`valuesObject` takes the place of `values`, and is not merged with it."""
    values = options.get("valuesObject")
    return text_at(options, "values") if values is None else write(values)


def _escaped(value: str) -> str:
    """A comma is part of the value, except in a list such as {a,b}."""
    is_a_list = value.startswith("{") and value.endswith("}")
    return value if is_a_list else re.sub(r"(?<!\\),", r"\\,", value)


def _chart_folders(tree: Tree, path: str, seen: set[str]) -> Iterator[str]:
    if (real := os.path.realpath(tree.path(path))) not in seen:
        seen.add(real)
        yield path
        for url in dependency_repositories(real):
            if url.startswith("file://"):
                yield from _chart_folders(
                    tree, os.path.join(path, url.removeprefix("file://")), seen
                )
