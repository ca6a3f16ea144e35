"""A Helm chart as a source, and the one function that turns it into a command line."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Literal, NamedTuple

from manifest_fixups._errors import RenderError
from manifest_fixups._model import Manifest
from manifest_fixups._model.files import confined
from manifest_fixups._model.loading import Loader
from manifest_fixups.kube._api.names import require_namespace
from manifest_fixups.kube._cluster import Cluster
from manifest_fixups.render._helm.chart_files import dependency_repositories
from manifest_fixups.render._helm.confinement import check_flags, check_paths, check_schemas
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.process import Output, run
from manifest_fixups.render._run.scratch import helm_with_logins, memory_file, scratch_folder
from manifest_fixups.render._source import Inputs, capability_flags, release_origin

# Helm also writes to stderr what it has pulled, and with --debug much more.
_WARNING = re.compile(r"(?i)\bwarn")


class MissingDependencyError(RenderError):
    """A chart names a subchart that is not in its charts/ folder."""


class Parameter(NamedTuple):
    """One value for a chart. Its `name` is in Helm's own syntax, such as `ports[0].name`."""

    flag: Literal["set", "set-string", "set-json", "set-file"]
    name: str
    value: str


@dataclass(frozen=True, kw_only=True)
class ChartSource:
    """A chart. Its values are, from weakest to strongest, `values_files`, `values`, `parameters`.

    Args:
        chart: Its folder or archive, or its name in a repository.
        release: The release's name.
        namespace: The release's namespace.
        cluster: What the chart is told of the cluster.
        values_files: Paths or URLs.
        values: YAML.
        parameters: Single values.
        include_crds: Render the crds/ folders too.
        skip_tests: Leave out the test hooks.
        skip_schema_validation: Do not hold the values to values.schema.json.
        is_upgrade: Render as for an upgrade.
        args: Further flags for Helm.
        untrusted_args: Those of them that the app chose, whose files have to be in the repository.
        fetches_dependencies: Fetch missing subcharts, and raise no MissingDependencyError.
        allow_empty: A render without objects is no error.
    """

    chart: str = "."
    release: str
    namespace: str | None = None
    cluster: Cluster
    values_files: Sequence[str] = ()
    values: str = ""
    parameters: Sequence[Parameter] = ()
    include_crds: bool = True
    skip_tests: bool = False
    skip_schema_validation: bool = False
    is_upgrade: bool = False
    args: Sequence[str] = ()
    untrusted_args: Sequence[str] = ()
    fetches_dependencies: bool = False
    allow_empty: bool = True

    def inputs(self, context: Context) -> Inputs:
        folders = self.folders(context)
        files = [file for file in self.values_files if "://" not in file]
        urls = [url for folder in folders for url in dependency_repositories(folder)]
        fetches = len(files) < len(self.values_files) or any(map(_is_remote, urls))
        files += [given.value for given in self.parameters if given.flag == "set-file"]
        return Inputs([*folders, *map(context.path, files)], fetches=fetches)

    def folders(self, context: Context) -> list[str]:
        """Return the chart's folder, and those of the charts that it names with file://."""
        return list(_chart_folders(context.path(self.chart), context, set()))

    def render(self, context: Context) -> Manifest:
        if context.root is not None:
            check_paths(self.chart, context)
            check_flags(self.untrusted_args, context)
        try:
            output = self._template(context)
        except MissingDependencyError:
            # As in Argo CD, a committed subchart is not replaced by a newer one in its range.
            if not self.fetches_dependencies:
                raise
            self.fetch_dependencies(context)
            output = self._template(context)
        loader = Loader()
        loader.read([output.stdout], release_origin(self.release, self.namespace))
        manifest = loader.finish(self.allow_empty, "helm template")
        for line in filter(_WARNING.search, output.warnings):
            manifest.warn(f"helm: {line}")
        return manifest

    def template_arguments(self) -> list[str]:
        """Return the arguments of Helm that render it. Helm reads `values` from stdin."""
        words = ["template", *capability_flags(self.cluster)]
        if self.namespace is not None:
            require_namespace(self.namespace)
            words.append(f"--namespace={self.namespace}")
        for file in self.values_files:
            quoted = file.replace('"', '""')  # Helm reads this flag as a row of CSV.
            words.append(f'--values="{quoted}"')
        switches = {
            "--values=-": self.values,
            "--include-crds": self.include_crds,
            "--skip-tests": self.skip_tests,
            "--skip-schema-validation": self.skip_schema_validation,
            "--is-upgrade": self.is_upgrade,
        }
        words += [flag for flag, is_on in switches.items() if is_on]
        for flag, name, value in self.parameters:
            words.append(f"--{flag}={name}={value if flag == 'set-json' else _escaped(value)}")
        return [*words, *self.args, "--", self.release, self.chart]

    def fetch_dependencies(self, context: Context) -> None:
        with _helm(context) as (helm, context):
            _build_dependencies(helm, self.chart, context)

    def _template(self, context: Context) -> Output:
        with _helm(context) as (helm, context):
            if context.sandbox.needs_checks:
                check_schemas(self.chart, context)
            argv, stdin = [helm, *self.template_arguments()], self.values.encode()
            try:
                return run("helm template", argv, context, stdin=stdin, values=[self.values, *argv])
            except RenderError as error:
                if "missing in charts/ directory" in error.message:
                    raise MissingDependencyError(error.message) from None
                raise


def _helm(context: Context) -> AbstractContextManager[tuple[str, Context]]:
    helm = context.find_helm()
    sandbox = context.sandbox.for_checked_renderers(helm)
    return helm_with_logins(helm, context.replace(sandbox=sandbox))


def _is_remote(url: str) -> bool:
    return not url.startswith("file://")


def _chart_folders(folder: str, context: Context, seen: set[str]) -> Iterator[str]:
    real = os.path.realpath(confined(folder, context.root))
    if real in seen:
        return
    seen.add(real)
    yield folder
    for url in dependency_repositories(real):
        if not _is_remote(url):
            dependency = os.path.join(folder, url.removeprefix("file://"))
            yield from _chart_folders(dependency, context, seen)


def _escaped(value: str) -> str:
    """Escape the commas in a parameter's `value`, unless it is a list such as {a,b}."""
    is_a_list = value.startswith("{") and value.endswith("}")
    return value if is_a_list else re.sub(r"(?<!\\),", r"\\,", value)


def _build_dependencies(helm: str, path: str, context: Context) -> None:
    build = [helm, "dependency", "build", "--", path]
    try:
        run("helm dependency build", build, context)
        return
    except RenderError as error:
        if "no repository definition" not in error.message:
            raise
    # With a lock file, Helm insists that each repository was added. Leave the user's list alone.
    with scratch_folder() as scratch, memory_file(b"") as repositories:
        os.symlink(repositories, f"{scratch}/list.yaml")
        own = {"HELM_REPOSITORY_CONFIG": f"{scratch}/list.yaml", "HELM_REPOSITORY_CACHE": scratch}
        context = context.with_env(own)
        for number, url in enumerate(dependency_repositories(context.path(path))):
            if url.startswith(("http://", "https://")):
                add = [helm, "repo", "add", f"r{number}", url]
                run("helm repo add", add, context)
        run("helm dependency build", build, context)
