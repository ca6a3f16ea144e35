"""`render.chart`: a chart, with the options that only its tests need."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

from manifest_fixups._data import JsonValue
from manifest_fixups._errors import ConfigError, RenderError, SelectionError
from manifest_fixups._model import Manifest, Resource
from manifest_fixups._model.files import parts_of, read_text
from manifest_fixups._model.loading import Loader
from manifest_fixups._yaml.given_data import plain
from manifest_fixups._yaml.verified import write
from manifest_fixups.kube._cluster import Cluster
from manifest_fixups.options import as_tuple, suggestion
from manifest_fixups.render._helm.chart_files import ChartPart, chart_parts
from manifest_fixups.render._helm.source import ChartSource
from manifest_fixups.render._run.context import DEFAULT_TIMEOUT, Context, Environment, Programs
from manifest_fixups.render._run.flags import take_flag
from manifest_fixups.render._run.scratch import scratch_folder
from manifest_fixups.render._source import release_origin
from manifest_fixups.testing._chart_copy import NOTES_GROUP, changed_chart, copy_chart
from manifest_fixups.testing._chart_values import nested, parameters_for, refuse_unknown
from manifest_fixups.testing._template_texts import template_texts


def chart(
    path: str | os.PathLike[str] = ".",
    *,
    release: str = "release",
    namespace: str | None = None,
    values: Mapping[str, JsonValue] | str | None = None,
    values_files: Iterable[str | os.PathLike[str]] = (),
    kube_version: str | None = None,
    api_versions: Iterable[str] = (),
    include_crds: bool = True,
    build_dependencies: bool = False,
    args: Sequence[str] = (),
    binary: str | os.PathLike[str] = "helm",
    env: Environment | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
    allow_empty: bool = False,
    chart_version: str | None = None,
    app_version: str | None = None,
    lookup: Iterable[Resource | Mapping[str, JsonValue]] | None = None,
    set: Mapping[str, JsonValue] | None = None,
    strict_values: bool = False,
    show_only: Iterable[str] = (),
    chart_name: str | None = None,
    revision: int | None = None,
    is_upgrade: bool = False,
) -> Manifest:
    """Run `helm template`.

    Args:
        path: The chart.
        release: The release's name.
        namespace: The release's namespace.
        values: These win over the files. They may be YAML.
        values_files: Files of values.
        kube_version: The version of Kubernetes that charts see.
        api_versions: The APIs that charts see.
        include_crds: Add the chart's crds/ folders.
        build_dependencies: Fetch the subcharts that are missing.
        args: Further flags.
        binary: The program.
        env: What to add to its environment.
        timeout: In seconds.
        allow_empty: A render without objects is no error.
        chart_version: Replaces that of Chart.yaml.
        app_version: Replaces that of Chart.yaml.
        lookup: The objects that the template function of that name finds, as if they were in a
            cluster. One without a namespace is in the release's.
        set: Values by dotted paths, such as `{"image.tag": "2"}`. These win over `values`, and a
            mapping is merged into them.
        strict_values: A value that the chart does not have is an error.
        show_only: Render only these templates, which may give nothing. Each is a path from the
            chart's folder or from its templates/, or a glob.
        chart_name: Replaces that of Chart.yaml.
        revision: What `.Release.Revision` is.
        is_upgrade: Make `.Release.IsUpgrade` true, and `.Release.IsInstall` false.
    """
    if not isinstance(set or {}, Mapping):
        raise ConfigError('set takes a mapping, such as {"image.tag": "2"}')
    if not isinstance(values or {}, (Mapping, str)):
        raise ConfigError("values takes a mapping or YAML; name files with values_files")
    # Only repository/chart and URLs can name a chart that is not on disk.
    if not os.path.exists(path) and not re.fullmatch(r"\w[^/]*/.+", os.fspath(path)):
        raise RenderError("no such chart", file=os.fspath(path))
    context = Context.of_user(env, Programs(helm=os.fspath(binary), timeout=timeout))
    files = [values_files] if isinstance(values_files, (str, os.PathLike)) else list(values_files)
    described = {"name": chart_name, "version": chart_version, "appVersion": app_version}
    shown = as_tuple(show_only)
    with changed_chart(path, described, revision) as path:
        source = ChartSource(
            chart=os.fspath(path),
            release=release,
            namespace=namespace,
            cluster=Cluster(kube_version, as_tuple(api_versions)),
            values_files=[os.fspath(file) for file in files],
            values=write(plain(values))
            if values and not isinstance(values, str)
            else str(values or ""),
            parameters=list(parameters_for(set or {})),
            include_crds=include_crds,
            is_upgrade=is_upgrade,
            args=as_tuple(args),
            fetches_dependencies=build_dependencies,
            allow_empty=allow_empty or bool(shown),
        )
        objects = None if lookup is None else Manifest(lookup)
        parts = chart_parts(path, context) if shown or strict_values else []
        try:
            manifest = _render(source, objects, context)
        except RenderError as error:
            if not (shown and parts):
                raise
            manifest = _render_alone(source, objects, context, parts, shown, error)
    if strict_values:
        texts = [source.values, *map(read_text, source.values_files)]
        given = [value for text in texts for value, _, _ in parts_of(text, may_repeat=True)]
        for tree in (*given, *(nested(*pair) for pair in (set or {}).items())):
            refuse_unknown(tree, parts)
    if shown:
        _keep_only(manifest, shown, templates_of(parts))
    return manifest


def _render(source: ChartSource, objects: Manifest | None, context: Context) -> Manifest:
    if objects is None:
        return source.render(context)
    from manifest_fixups.testing._lookup import render_with_lookup

    return render_with_lookup(source, objects, context)


def _render_alone(
    source: ChartSource,
    objects: Manifest | None,
    context: Context,
    parts: Sequence[ChartPart],
    shown: Iterable[str],
    error: RenderError,
) -> Manifest:
    """Render just the templates to be `shown`, if the `error` of the whole chart is another's."""
    known = templates_of(parts)
    wanted = _templates_named(shown, {*known})
    culprit = re.search(r"[^\s(/]+/((?:charts/[^\s/]+/)*templates/[^\s:]+)", error.message)
    if not culprit or culprit[1] in wanted or not os.path.isdir(source.chart):
        raise error
    top = parts[0].data("Chart.yaml").get("name")
    files = {part.prefix + name: text for part in parts for name, text in part.files.items()}
    crds = {name for name in wanted if re.match(r"(charts/[^/]+/)*crds/", name)}
    with scratch_folder() as scratch:
        copy = copy_chart(source.chart, Path(scratch))
        render = partial(_render, replace(source, chart=str(copy)), objects, context)
        texts = template_texts(copy, (f"{top}/{name}" for name in wanted - crds), render)
    texts |= {f"{top}/{name}": files[name].decode() for name in crds if source.include_crds}
    # Helm names the template above each of its documents.
    stream = "".join(
        f"---\n# Source: {name}\n{document.strip()}\n"
        for name in sorted(texts)
        for document in re.split(r"(?m)^---", texts[name])
    )
    loader = Loader()
    loader.read([stream], release_origin(source.release, source.namespace))
    return loader.finish(True, "helm template")


def chart_notes(path: str | os.PathLike[str] = ".", **options: Any) -> str:
    """Return the rendered NOTES.txt of the chart at `path`. It takes the `options` of `chart`."""
    # To show only some templates would hide the one that carries the notes.
    options["args"] = take_flag(as_tuple(options.get("args", ())), "-s", "--show-only")[1]
    options.pop("show_only", None)
    with changed_chart(path, {}, notes=True) as copy:
        return str(chart(copy, **options).one(group=NOTES_GROUP).get("text"))


def templates_of(parts: Iterable[ChartPart]) -> list[str]:
    """Return the paths of the templates that can render objects, from the chart's folder."""
    return [
        part.prefix + name
        for part in parts
        for name in part.files
        if name.startswith(("templates/", "crds/"))
        and not os.path.basename(name).startswith(("_", "NOTES.txt"))
    ]


def _keep_only(manifest: Manifest, wanted: Iterable[str], templates: Iterable[str]) -> None:
    """Remove all objects but those of the `wanted` templates. An unknown one is an error."""
    sources = {
        resource.key: (resource.origin.source or "").partition("/")[2] for resource in manifest
    }
    chosen = _templates_named(wanted, {*templates, *sources.values()})
    manifest.remove(*(resource for resource in manifest if sources[resource.key] not in chosen))


def _templates_named(wanted: Iterable[str], known: Collection[str]) -> set[str]:
    chosen = set[str]()
    for glob in map(os.path.normpath, wanted):
        globs = (glob, f"templates/{glob}")
        if not (found := {name for name in known for glob in globs if fnmatchcase(name, glob)}):
            nearest = suggestion(globs["templates/" not in glob], known)
            if glob.endswith("NOTES.txt"):
                nearest = "render_notes and render.chart_notes give the notes"
            raise SelectionError(f"the chart has no template {glob!r}; {nearest}")
        chosen |= found
    return chosen
