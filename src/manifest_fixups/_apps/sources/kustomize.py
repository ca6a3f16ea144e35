"""A kustomize source. As in Argo CD, its options are edits to a copy of the kustomization."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from manifest_fixups._apps.app import text_at, texts_at
from manifest_fixups._apps.plain_yaml import value_of
from manifest_fixups._apps.sources.job import Job, Plan
from manifest_fixups._apps.sources.private_remotes import copy_remote_bases
from manifest_fixups._apps.sources.workspace import private_copy, sandboxed
from manifest_fixups._data import JsonObject, mapping_at, mappings_at
from manifest_fixups._errors import RenderError
from manifest_fixups._model import Manifest
from manifest_fixups._yaml.verified import write
from manifest_fixups.render._kustomize.confinement import (
    KUSTOMIZATIONS,
    named_folders,
    refuse_local_repository,
)
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.process import find_program, run
from manifest_fixups.render._source.rendering import render_source
from manifest_fixups.render._source.sources import KustomizeSource


def kustomization_plan(job: Job) -> Plan:
    options, given = mapping_at(job.source, "kustomize"), job.setup.kustomize_options
    components = texts_at(options, "components")
    if options.get("ignoreMissingComponents"):
        components = [each for each in components if job.has(each)]
    folders: dict[str, None] = {}
    remote = [*_follow(job, job.path, ["."], folders), *_follow(job, job.path, components, folders)]
    # An option can let a kustomization read any file, and a chart can be anywhere.
    has_charts = any(job.tree.mentions(each, "helmChart") for each in _kustomizations(job, folders))
    reads_all = has_charts or any("LoadRestrictionsNone" in word for word in given)
    named = frozenset[str]().union(*map(job.tree.reached_from, folders))
    files = job.tree.everything if reads_all else named

    def render() -> Manifest:
        source = KustomizeSource(programs=job.programs_for(options), args=given)
        renderers = [source.programs.kustomize, source.programs.helm]
        with private_copy(job, files) as copy, sandboxed(copy, job, renderers) as context:
            _edit(job, options, components, context)
            if remote and not job.setup.is_trusted:
                copy_remote_bases(job, copy)
            try:
                return render_source(source, context)
            except RenderError as error:
                if "--enable-helm" in error.message:
                    error.message += "\nif Argo CD has it, pass --kustomize-option=--enable-helm"
                raise

    return Plan(render, [(job.tree, files), (job.tree, named)], bool(remote) or has_charts)


def _kustomizations(job: Job, folders: Iterable[str]) -> list[str]:
    names = (os.path.join(folder, name) for folder in folders for name in KUSTOMIZATIONS)
    return [found for name in names for found in job.tree.below(name)]


def _follow(job: Job, start: str, entries: list[str], seen: dict[str, None]) -> Iterator[str]:
    """Adds each path that `entries` lead to to `seen`, and yields those that are remote."""
    for entry in (each for each in entries if "\n" not in each):
        refuse_local_repository(entry, start)
        named = os.path.normpath(os.path.join(start, entry))
        path = os.path.relpath(os.path.realpath(job.tree.path(named)), job.tree.folder)
        if not job.tree.below(path):
            yield entry
        elif named not in seen:
            seen[named] = None
            for file in _kustomizations(job, [path]):
                yield from _follow(job, path, list(named_folders(job.tree.path(file))), seen)


def _edit(job: Job, options: JsonObject, components: list[str], context: Context) -> None:
    program = find_program(job.setup.programs.kustomize, "KUSTOMIZE_BINARY", context)
    for command, values in _edits(job, options, components):
        if values := [each for each in values if each]:
            try:
                run("kustomize edit", [program, "edit", *command, "--", *values], context)
            except RenderError as error:
                raise RenderError(error.message.partition("\nUsage:")[0]) from None
    if patches := list(mappings_at(options, ("patches", "*"))):
        for path in (Path(context.folder, name) for name in KUSTOMIZATIONS if job.has(name)):
            content = mapping_at(value_of(str(path)))
            own = list(mappings_at(content, ("patches", "*")))
            path.write_text(write(content | {"patches": own + patches}), "utf-8")


def _edits(
    job: Job, options: JsonObject, components: list[str]
) -> list[tuple[list[str], list[str]]]:
    def switches(**flags: str) -> list[str]:
        return [flag for key, flag in flags.items() if options.get(key)]

    def pairs(key: str, expands: bool) -> list[str]:
        texts = {name: text_at(value) for name, value in mapping_at(options, key).items()}
        return [f"{name}:{job.expand(text) if expands else text}" for name, text in texts.items()]

    replicas = mappings_at(options, ("replicas", "*"))
    for_labels = switches(
        forceCommonLabels="--force",
        labelWithoutSelector="--without-selector",
        labelIncludeTemplates="--include-templates",
    )
    annotations = pairs("commonAnnotations", bool(options.get("commonAnnotationsEnvsubst")))
    return [
        (["set", "nameprefix"], [text_at(options, "namePrefix")]),
        (["set", "namesuffix"], [text_at(options, "nameSuffix")]),
        (["set", "image"], list(map(job.expand, texts_at(options, "images")))),
        (["set", "replicas"], [f"{text_at(e, 'name')}={text_at(e, 'count')}" for e in replicas]),
        (["add", "label", *for_labels], pairs("commonLabels", True)),
        (["add", "annotation", *switches(forceCommonAnnotations="--force")], annotations),
        (["set", "namespace"], [text_at(options, "namespace")]),
        (["add", "component"], components),
    ]
