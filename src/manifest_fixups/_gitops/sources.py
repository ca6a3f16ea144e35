"""Builds the Source for each entry of an Application's `sources`, and plans its render."""

import re
from collections.abc import Iterator
from dataclasses import replace

from manifest_fixups._data import JsonObject, mapping_at, mappings_at
from manifest_fixups._errors import ConfigError, RenderError
from manifest_fixups._gitops.app import text_at, texts_at
from manifest_fixups._gitops.job import FileSets, Job, Plan
from manifest_fixups._gitops.private_remotes import (
    context_for_dependencies,
    copy_remote_bases,
    has_a_base_in_the_checkout,
)
from manifest_fixups._model import Manifest
from manifest_fixups._yaml.verified import write
from manifest_fixups.argocd._discovery import HELMFILES
from manifest_fixups.argocd._environment import (
    BuildEnvironment,
    build_variables,
    cluster_variables,
    parameter_variables,
    parameters_in,
)
from manifest_fixups.argocd._request import read_request
from manifest_fixups.argocd._stock import fix_request, render_request
from manifest_fixups.render._directory import DirectorySource
from manifest_fixups.render._helm.chart_files import dependency_repositories
from manifest_fixups.render._helm.source import ChartSource, MissingDependencyError, Parameter
from manifest_fixups.render._helm.values_paths import MissingValuesError, ValuesPaths
from manifest_fixups.render._kustomize.source import KustomizeSource, Overrides
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._source import Inputs, expand_variables

# These are the names in the plugin.yaml files that come with the project.
_STOCK_PLUGINS = re.compile(r"(manifest-fixups|helmfile)(-v?\d.*)?")
_FLAG_AND_VALUE = re.compile(r"(--(?:load-restrictor|reorder|helm-(?!debug)[-a-z]+))\s+")
_BUILD_OPTION = re.compile(
    r"--(enable-helm|enable-managedby-label|load-restrictor|reorder|helm-api-versions"
    r"|helm-kube-version)(=.*)?"
)
# Without these, kustomize fails on what would need them.
_STARTS_PROGRAMS = re.compile(
    r"--(enable-alpha-plugins|enable-exec|enable-star|network|helm-command|helm-debug)(=.*)?"
)
_JSONNET = (".jsonnet", ".libsonnet")


def directory_plan(job: Job) -> Plan:
    options = mapping_at(job.source, "directory")
    source = DirectorySource(
        recurse=bool(options.get("recurse")),
        include=text_at(options, "include"),
        exclude=text_at(options, "exclude"),
        is_strict=False,
    )
    inputs = source.inputs(job.context)
    if any(path.endswith(".jsonnet") for path in inputs.paths):
        # It can import from anywhere in the repository.
        libraries = (name for name in job.tree.files if name.endswith(_JSONNET))
        inputs = Inputs([job.context.folder, *map(job.tree.path, libraries)])
    return job.plan(inputs, lambda _: source.render(job.context))


def chart_plan(job: Job) -> Plan:
    source = _chart_source(job, mapping_at(job.source, "helm"))
    dependencies, built = dependency_repositories(job.context.folder), job.repositories.built_charts

    def with_dependencies(context: Context) -> Manifest:
        try:
            return source.render(context)
        except MissingDependencyError:
            source.fetch_dependencies(context_for_dependencies(job, dependencies, context))
            return source.render(context)

    def render(_: FileSets) -> Manifest:
        with job.with_own_folders(job.context) as context:
            # A chart's first render writes its dependencies into it, and the others wait for that.
            with built.lock(("first", context.folder)):
                if dependencies and context.folder not in built:
                    manifest = with_dependencies(context)
                    built.get(context.folder, lambda: None)
                    return manifest
            return source.render(context)

    return job.plan(source.inputs(job.context), render)


def _chart_source(job: Job, options: JsonObject) -> ChartSource:
    paths = ValuesPaths(
        folder=job.context.folder,
        root=job.tree.folder,
        source_path=job.path,
        variables=build_variables(job.environment),
        refs={name: tree.folder for name, tree in job.refs.items()},
    )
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
    listed = texts_at(options, "valueFiles")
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


def kustomization_plan(job: Job) -> Plan:
    options = mapping_at(job.source, "kustomize")
    source = KustomizeSource(
        cluster=job.cluster_for(options),
        args=job.setup.sidecar.kustomize_options or _build_options(job, options),
        overrides=_overrides(job, options),
    )
    inputs = source.inputs(job.context)

    def render(files: FileSets) -> Manifest:
        with job.private_copy(files) as copy, job.with_own_folders(copy) as context:
            edited = source.write_overrides(context)
            if inputs.fetches:
                copy_remote_bases(job, copy)
            try:
                return edited.render(context)
            except RenderError as error:
                if "--enable-helm" in error.message:
                    error.message += "\nif Argo CD has it, pass --kustomize-option=--enable-helm"
                raise

    plan = replace(job.plan(inputs, render), options=source.args)
    if inputs.fetches and has_a_base_in_the_checkout(job, inputs.paths):
        return replace(plan, inputs=[*plan.inputs, (job.checkout, job.checkout.everything)])
    return plan


def _build_options(job: Job, options: JsonObject) -> list[str]:
    """Return the `kustomize.buildOptions` of argocd-cm, without those that start programs."""
    by_version = job.setup.build_options
    text = by_version.get(text_at(options, "version"), by_version.get("", ""))
    words = _FLAG_AND_VALUE.sub(r"\1=", text).split()
    words = [word for word in words if not _STARTS_PROGRAMS.fullmatch(word)]
    if unknown := next((word for word in words if not _BUILD_OPTION.fullmatch(word)), None):
        advice = "pass the options that apply with --kustomize-option"
        raise ConfigError(f"kustomize.buildOptions has {unknown!r}, which is not known; {advice}")
    return words


def _overrides(job: Job, options: JsonObject) -> Overrides:
    def texts(key: str, expands: bool) -> dict[str, str]:
        written = {name: text_at(value) for name, value in mapping_at(options, key).items()}
        return {name: job.expand(text) for name, text in written.items()} if expands else written

    components = texts_at(options, "components")
    if options.get("ignoreMissingComponents"):
        components = list(filter(job.has, components))
    replicas = mappings_at(options, ("replicas", "*"))
    return Overrides(
        name_prefix=text_at(options, "namePrefix"),
        name_suffix=text_at(options, "nameSuffix"),
        namespace=text_at(options, "namespace"),
        images=list(map(job.expand, texts_at(options, "images"))),
        replicas={text_at(entry, "name"): text_at(entry, "count") for entry in replicas},
        common_labels=texts("commonLabels", expands=True),
        common_annotations=texts(
            "commonAnnotations", bool(options.get("commonAnnotationsEnvsubst"))
        ),
        force_common_labels=bool(options.get("forceCommonLabels")),
        force_common_annotations=bool(options.get("forceCommonAnnotations")),
        label_without_selector=bool(options.get("labelWithoutSelector")),
        label_include_templates=bool(options.get("labelIncludeTemplates")),
        components=components,
        patches=list(mappings_at(options, ("patches", "*"))),
    )


def plugin_plan(job: Job) -> Plan:
    options = mapping_at(job.source, "plugin")
    name = text_at(options, "name")
    if name and not (_STOCK_PLUGINS.fullmatch(name) or name in job.setup.choices.plugin_names):
        problem = f"its plugin {name!r} is not rendered"
        raise ConfigError(f"{problem}; if that is manifest-fixups, pass --plugin-name")
    if not (name or job.has(*HELMFILES) or "HELMFILE_" in repr(options)):
        raise ConfigError("it has no helmfile, so it is another plugin's and is not rendered")
    known = build_variables(job.environment) | cluster_variables(job.environment)
    env = {
        text_at(entry, "name"): expand_variables(text_at(entry, "value"), known)
        for entry in mappings_at(options, ("env", "*"))
    }
    entries = list(mappings_at(options, ("parameters", "*")))
    if not all("name" in entry for entry in entries):
        raise ConfigError("a parameter of its plugin has no name")
    app = replace(job.environment, env=env, parameters=parameters_in(entries))
    given = {name: text_at(value) for name, value in parameter_variables(entries).items()}
    return _stock_plugin_plan(job, app, given)


def helmfile_plan(job: Job) -> Plan:
    """Plan the helmfile of a checkout without Applications, as the plugin would render it."""
    # No Application's name is known, so nothing is stamped with one.
    given = {"renderer": "helmfile", "stamp-instance": "false", "keep-release-namespaces": "true"}
    return _stock_plugin_plan(job, replace(job.environment, parameters=given), {})


def _stock_plugin_plan(job: Job, app: BuildEnvironment, parameters: dict[str, str]) -> Plan:
    # A helmfile's templates read Argo CD's variables from their environment.
    own = {f"ARGOCD_ENV_{name}": value for name, value in app.env.items()}
    variables = build_variables(app) | cluster_variables(app) | own | parameters

    def render(files: FileSets) -> Manifest:
        sidecar = job.setup.sidecar
        with job.private_copy(files) as context:
            request = read_request(app, sidecar, sidecar.context(context.with_env(variables)))
            return fix_request(request, render_request(request))

    # A helmfile or a fixups.yaml can read any file of the repository.
    plan = job.plan(Inputs(may_read_all=True, fetches=True), render)
    return replace(plan, options=job.setup.sidecar.kustomize_options)
