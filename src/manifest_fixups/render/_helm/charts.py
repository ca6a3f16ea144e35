"""A Helm chart."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from manifest_fixups._data import JsonValue
from manifest_fixups._errors import ConfigError, RenderError
from manifest_fixups._model import Manifest, Origin, Resource
from manifest_fixups._model.files import parts_of, read_text
from manifest_fixups._model.loading import Loader
from manifest_fixups._yaml.given_data import plain
from manifest_fixups._yaml.verified import write
from manifest_fixups.kube import require_namespace
from manifest_fixups.options import as_tuple
from manifest_fixups.render._helm.chart_copy import NOTES_GROUP, changed_chart
from manifest_fixups.render._helm.chart_files import chart_parts, dependency_repositories
from manifest_fixups.render._helm.chosen_templates import keep_only, templates_of
from manifest_fixups.render._helm.given_values import nested, refuse_unknown, set_flags
from manifest_fixups.render._run.context import Context, Environment
from manifest_fixups.render._run.flags import take_flag
from manifest_fixups.render._run.process import DEFAULT_TIMEOUT, Output, find_program, run
from manifest_fixups.render._run.scratch import helm_with_logins, memory_file, scratch_folder

MISSING_DEPENDENCY = "missing in charts/ directory"
# Helm also writes to stderr what it has pulled, and with --debug much more.
_WARNING = re.compile(r"(?i)\bwarn")
_API_VERSIONS_PER_FLAG = 200  # One argument is limited to 128 KiB.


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
        set: Values by dotted paths, such as `{"image.tag": "2"}`. These win over `values`.
        strict_values: A value that the chart does not have is an error.
        show_only: Keep only what these templates render, which may be nothing. Each is a path from
            the chart's folder or from its templates/, or a glob.
        chart_name: Replaces that of Chart.yaml.
        revision: What `.Release.Revision` is.
        is_upgrade: Make `.Release.IsUpgrade` true, and `.Release.IsInstall` false.
    """
    if not isinstance(set or {}, Mapping):
        raise ConfigError('set takes a mapping, such as {"image.tag": "2"}')
    if not isinstance(values or {}, (Mapping, str)):
        raise ConfigError("values takes a mapping or YAML; name files with values_files")
    context = Context.current().with_env(env)
    # Only repository/chart and URLs can name a chart that is not on disk.
    if not os.path.exists(context.path(path)) and not re.fullmatch(r"\w[^/]*/.+", os.fspath(path)):
        raise RenderError("no such chart", file=os.fspath(path))
    program = find_program(binary, "binary= or HELM_BINARY", context)
    api_versions = as_tuple(api_versions)
    argv = ["template", *capability_flags(kube_version, api_versions)]
    if namespace is not None:
        require_namespace(namespace)
        argv.append(f"--namespace={namespace}")
    files = [values_files] if isinstance(values_files, (str, os.PathLike)) else list(values_files)
    for file in files:
        quoted = os.fspath(file).replace('"', '""')  # Helm reads this flag as a row of CSV
        argv.append(f'--values="{quoted}"')
    if values:
        argv.append("--values=-")
    if include_crds:
        argv.append("--include-crds")
    if is_upgrade:
        argv.append("--is-upgrade")
    argv += [*set_flags(set or {}), *as_tuple(args)]
    described = {"name": chart_name, "version": chart_version, "appVersion": app_version}
    if values and not isinstance(values, str):
        values = write(plain(values))
    inline = values.encode() if isinstance(values, str) else b""
    with (
        helm_with_logins(program, context) as (helm, context),
        changed_chart(path, context, described, revision) as path,
    ):

        def run_helm(*more: str) -> Output:
            words = [helm, *argv, *more, "--", release, os.fspath(path)]
            given = [inline.decode(), *words]
            return run("helm template", words, context, stdin=inline, timeout=timeout, values=given)

        template: Callable[[], Output] = run_helm
        if lookup is not None:
            from manifest_fixups.render._helm.lookup import Cluster, with_cluster

            cluster = Cluster(
                Manifest(lookup), namespace or "default", kube_version, as_tuple(api_versions)
            )
            template = partial(with_cluster, cluster, run_helm)
        try:
            output = template()
        except RenderError as error:
            # As in Argo CD, a committed subchart is not replaced by a newer one in its range.
            if not (build_dependencies and MISSING_DEPENDENCY in error.message):
                raise
            fetch_dependencies(helm, os.fspath(path), context, timeout)
            output = template()
        shown = as_tuple(show_only)
        parts = chart_parts(path, context) if shown or strict_values else []
    if strict_values:
        texts = [inline.decode(), *(read_text(context.path(each)) for each in files)]
        given = [value for text in texts for value, _, _ in parts_of(text, may_repeat=True)]
        for each in (*given, *(nested(*pair) for pair in (set or {}).items())):
            refuse_unknown(each, parts)
    loader = Loader()
    loader.read([output.stdout], release_origin(release, namespace))
    manifest = loader.finish(allow_empty or bool(shown), "helm template")
    if shown:
        keep_only(manifest, shown, templates_of(parts))
    for line in filter(_WARNING.search, output.warnings):
        manifest.warn(f"helm: {line}")
    return manifest


def chart_notes(path: str | os.PathLike[str] = ".", **options: Any) -> str:
    """The rendered NOTES.txt of the chart at `path`. It takes the `options` of `chart`."""
    # To show only some templates would hide the one that carries the notes.
    options["args"] = take_flag(as_tuple(options.get("args", ())), "-s", "--show-only")[1]
    options.pop("show_only", None)
    with changed_chart(path, Context.current(), {}, notes=True) as copy:
        return str(chart(copy, **options).one(group=NOTES_GROUP).get("text"))


def release_origin(release: str, namespace: str | None) -> Origin:
    name = f"<release {namespace}/{release}>" if namespace else f"<release {release}>"
    return Origin(name, release=release, release_namespace=namespace)


def require_version_text(kube_version: object) -> None:
    if not isinstance(kube_version, (str, type(None))):
        raise ConfigError('kube_version must be a string: as a number, "1.30" would be 1.3')


def capability_flags(kube_version: str | None, api_versions: Iterable[str]) -> list[str]:
    require_version_text(kube_version)
    flags = [f"--kube-version={kube_version}"] if kube_version else []
    versions, size = as_tuple(api_versions), _API_VERSIONS_PER_FLAG
    batches = (versions[start : start + size] for start in range(0, len(versions), size))
    return flags + [f"--api-versions={','.join(batch)}" for batch in batches]


def fetch_dependencies(helm: str, path: str, context: Context, timeout: float | None) -> None:
    build = [helm, "dependency", "build", "--", path]
    try:
        run("helm dependency build", build, context, timeout=timeout)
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
                run("helm repo add", add, context, timeout=timeout)
        run("helm dependency build", build, context, timeout=timeout)
