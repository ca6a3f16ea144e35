"""A source that is a Helm chart."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from manifest_fixups._data import JsonObject, mapping_at, mappings_at
from manifest_fixups._errors import ConfigError
from manifest_fixups._gitops.app import text_at, texts_at
from manifest_fixups._gitops.job import FileSets, Job, Plan
from manifest_fixups._gitops.sources.dependencies import with_dependencies
from manifest_fixups._gitops.sources.encrypted import with_placeholders, without_scheme
from manifest_fixups._model import Manifest
from manifest_fixups._model.files import first_value_of
from manifest_fixups._yaml.verified import write
from manifest_fixups.argocd._environment import build_variables
from manifest_fixups.render._helm.source import ChartSource, MissingDependencyError, Parameter
from manifest_fixups.render._helm.values_paths import MissingValuesError, ValuesPaths
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.scratch import scratch_folder


def chart_plan(job: Job, args: Sequence[str] = ()) -> Plan:
    """Plan a chart. `args` are further flags for Helm, which name no file."""
    options = mapping_at(job.source, "helm")
    source = replace(_chart_source(job, options), args=args)
    listed = texts_at(options, "valueFiles")
    marked = [without_scheme(path) for path in listed if without_scheme(path) != path]
    encrypted = _paths(job).values_files(marked, ignore_missing=True)

    def render_in(context: Context) -> Manifest:
        with job.with_own_folders(context) as context, ExitStack() as stack:
            files = []
            for file in source.values_files:
                path = job.download(file) if "://" in file else file
                if file in encrypted:
                    values = with_placeholders(first_value_of(path) or {})
                    path = os.path.join(stack.enter_context(scratch_folder()), "values.yaml")
                    Path(path).write_text(write(values), "utf-8")
                files.append(path)
            context = context.replace(sandbox=context.sandbox.also_reading(*files))
            return replace(source, values_files=files).render(context)

    def render(_: FileSets) -> Manifest:
        if (job.tree, job.path, job.checkout) not in job.repositories.built_charts:
            with suppress(MissingDependencyError):
                return render_in(job.context)
        return render_in(with_dependencies(job, source))

    return job.plan(source.inputs(job.context), render)


def _paths(job: Job) -> ValuesPaths:
    return ValuesPaths(
        folder=job.context.folder,
        root=job.tree.folder,
        source_path=job.path,
        variables=build_variables(job.environment),
        refs={name: tree.folder for name, tree in job.refs.items()},
    )


def _chart_source(job: Job, options: JsonObject) -> ChartSource:
    paths = _paths(job)
    values = options.get("valuesObject")  # It is used in place of `values`, and not merged with it.
    return ChartSource(
        release=text_at(options, "releaseName") or job.app.name,
        namespace=text_at(options, "namespace") or job.app.namespace,
        cluster=job.cluster_for(options),
        values_files=_values_files(job, options, paths),
        values=text_at(options, "values") if values is None else write(values),
        parameters=list(_parameters(job, options, paths)),
        include_crds=not options.get("skipCrds"),
        skip_tests=bool(options.get("skipTests")),
        skip_schema_validation=bool(options.get("skipSchemaValidation")),
    )


def _values_files(job: Job, options: JsonObject, paths: ValuesPaths) -> list[str]:
    listed = list(map(without_scheme, texts_at(options, "valueFiles")))
    for written in listed:
        scheme, is_a_url, _ = written.partition("://")
        if not is_a_url:
            job.files_at(paths.path(written))  # This fails in a submodule that is not checked out.
        elif scheme not in ("http", "https"):
            problem = f"a values file of {scheme}:// needs a Helm plugin"
            raise ConfigError(f"{problem}, and is not rendered")
    try:
        return paths.values_files(listed, bool(options.get("ignoreMissingValueFiles")))
    except MissingValuesError as error:
        error.message += "; add it, or set ignoreMissingValueFiles"
        raise


def _parameters(job: Job, options: JsonObject, paths: ValuesPaths) -> Iterator[Parameter]:
    for entry in mappings_at(options, ("parameters", "*")):
        name, value = text_at(entry, "name"), job.expand(text_at(entry, "value"))
        yield Parameter("set-string" if entry.get("forceString") else "set", name, value)
    for entry in mappings_at(options, ("fileParameters", "*")):
        name, path = text_at(entry, "name"), paths.path(text_at(entry, "path"))
        # Helm would take what follows a comma for a further file.
        if not re.fullmatch(r"(?:[^,=\\]|\\\.)+", name) or "\\" in path:
            raise ConfigError("a name in fileParameters must be one key, such as a.b")
        yield Parameter("set-file", name, path)
