"""Builds a Source from each source of an Application."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from manifest_fixups import argocd
from manifest_fixups._data import JsonObject, JsonValue, mapping_at, mappings_at
from manifest_fixups._errors import ConfigError, RenderError
from manifest_fixups._gitops.app import text_at, texts_at, value_of
from manifest_fixups._gitops.job import Job, Plan, distrusted, private_copy, sandboxed
from manifest_fixups._gitops.private_remotes import context_for_dependencies, copy_remote_bases
from manifest_fixups._gitops.repositories import Once
from manifest_fixups._gitops.tree import Tree
from manifest_fixups._model import Manifest
from manifest_fixups._yaml.verified import write
from manifest_fixups.argocd._discovery import HELMFILES
from manifest_fixups.render._helm.chart_files import dependency_repositories
from manifest_fixups.render._kustomize.confinement import (
    KUSTOMIZATIONS,
    named_folders,
    refuse_local_repository,
)
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.process import find_program, run
from manifest_fixups.render._source.rendering import render_source
from manifest_fixups.render._source.sources import ChartSource, KustomizeSource
from manifest_fixups.render._source.values_globs import values_files

_SWITCHES = {"skipTests": "--skip-tests", "skipSchemaValidation": "--skip-schema-validation"}
# These are the names in the plugin.yaml files that come with the project.
_OUR_NAMES = re.compile(r"(manifest-fixups|helmfile)(-v?\d.*)?")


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


def plugin_plan(job: Job) -> Plan:
    options = mapping_at(job.source, "plugin")
    name = text_at(options, "name")
    if name and not (_OUR_NAMES.fullmatch(name) or name in job.setup.plugin_names):
        raise ConfigError(f"its plugin {name!r} is not rendered; if it is ours, pass --plugin-name")
    if not name and not (job.has(*HELMFILES) or "HELMFILE_" in repr(options) or _has_args(job)):
        raise ConfigError("it has no helmfile, so it is another plugin's and is not rendered")
    # A helmfile or a fixups.yaml can read any file of the repository.
    files = job.tree.everything

    def render() -> Manifest:
        with private_copy(job, files) as context:
            if not job.setup.is_trusted:
                context = distrusted(context, job)
            context = context.with_env(_sidecar(job, context.env) | _variables(job, options))
            with context.active():
                app = argocd.BuildEnvironment.from_environ(context.env)
                return argocd.fix_app(app, argocd.render_app(app))

    return Plan(render, [(job.tree, files)], reads_elsewhere=True)


def _has_args(job: Job) -> bool:
    return bool(job.setup.helmfile_args)


def _sidecar(job: Job, env: Mapping[str, str]) -> dict[str, str]:
    """No Argo CD waits for this render, and whoever is trusted may read what the user can."""
    given = {
        "MANIFEST_FIXUPS_TIMEOUT": f"{job.setup.programs.timeout:f}",
        "MANIFEST_FIXUPS_KUSTOMIZE_OPTIONS": " ".join(job.setup.kustomize_options),
        "MANIFEST_FIXUPS_READABLE": env.get("MANIFEST_FIXUPS_READABLE", "/" * job.setup.is_trusted),
    }
    if _has_args(job):
        given["HELMFILE_GLOBAL_OPTIONS"] = " ".join(job.setup.helmfile_args)
    return given


def _variables(job: Job, options: JsonObject) -> dict[str, str]:
    programs, parameters = job.setup.programs, list(mappings_at(options, ("parameters", "*")))
    cluster = {
        "KUBE_VERSION": programs.kube_version or "",
        "KUBE_API_VERSIONS": ",".join(programs.api_versions),
    }
    own = {
        f"ARGOCD_ENV_{text_at(each, 'name')}": job.expand(text_at(each, "value"), cluster)
        for each in mappings_at(options, ("env", "*"))
    }
    for name, value in (pair for each in parameters for pair in _flattened(each)):
        own["PARAM_" + re.sub("[^A-Z0-9_]", "_", name.upper())] = text_at(value)
    return {**job.variables, **cluster, **own, "ARGOCD_APP_PARAMETERS": json.dumps(parameters)}


def _flattened(parameter: JsonObject) -> Iterator[tuple[str, JsonValue]]:
    name = text_at(parameter, "name")
    if "string" in parameter:
        yield name, parameter["string"]
    for key, value in (
        *enumerate(texts_at(parameter, "array")),
        *mapping_at(parameter, "map").items(),
    ):
        yield f"{name}_{key}", value
