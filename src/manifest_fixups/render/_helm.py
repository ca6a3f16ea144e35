"""A Helm chart."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence

from manifest_fixups._errors import ConfigError, InputError, RenderError
from manifest_fixups._json import JsonValue
from manifest_fixups._model.files import read_text
from manifest_fixups._model.identity import Origin
from manifest_fixups._model.loader import Loader
from manifest_fixups._model.manifest import Manifest
from manifest_fixups._yaml.plain import plain
from manifest_fixups._yaml.reader import read
from manifest_fixups._yaml.rewrite import write
from manifest_fixups.kube._names import require_namespace
from manifest_fixups.kube._paths import mappings_at
from manifest_fixups.options import as_tuple
from manifest_fixups.render._process import DEFAULT_TIMEOUT, Environment, find_program, run


def chart(
    path: str | os.PathLike[str] = ".",
    *,
    release: str = "release",
    namespace: str | None = None,
    values: Mapping[str, JsonValue] | None = None,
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
) -> Manifest:
    """`helm template`, as Helm prints it. Inline `values` win over `values_files`."""
    # Only repository/chart and URLs can name a chart that is not on disk.
    if not os.path.exists(path) and not re.fullmatch(r"\w[^/]*/.+", os.fspath(path)):
        raise RenderError("no such chart", file=os.fspath(path))
    program = find_program(binary, "binary= or HELM_BINARY", env)
    argv = [program, "template", *capability_flags(kube_version, api_versions)]
    if namespace is not None:
        require_namespace(namespace)
        argv.append(f"--namespace={namespace}")
    for file in [values_files] if isinstance(values_files, (str, os.PathLike)) else values_files:
        quoted = os.fspath(file).replace('"', '""')  # Helm reads this flag as a row of CSV
        argv.append(f'--values="{quoted}"')
    argv += ["--values=-"] * bool(values) + ["--include-crds"] * include_crds
    argv += [*as_tuple(args), "--", release, os.fspath(path)]
    if build_dependencies:
        _build_dependencies(program, os.fspath(path), env, timeout)
    inline = write(plain(values)).encode() if values else b""
    output = run("helm template", argv, env=env, stdin=inline, timeout=timeout)
    loader = Loader()
    loader.read([output], release_origin(release, namespace))
    return loader.finish(allow_empty, "helm template")


def release_origin(release: str, namespace: str | None) -> Origin:
    name = f"<release {namespace}/{release}>" if namespace else f"<release {release}>"
    return Origin(name, release=release, release_namespace=namespace)


def capability_flags(kube_version: str | None, api_versions: Iterable[str]) -> list[str]:
    if not isinstance(kube_version, (str, type(None))):
        raise ConfigError('kube_version must be a string: as a number, "1.30" would be 1.3')
    flags = [f"--kube-version={kube_version}"] if kube_version else []
    return flags + [f"--api-versions={version}" for version in as_tuple(api_versions)]


def _build_dependencies(
    helm: str, path: str, env: Environment | None, timeout: float | None
) -> None:
    """Fetch what Chart.yaml lists, unless all of it is in charts/ already."""
    chart_file, vendored = os.path.join(path, "Chart.yaml"), os.path.join(path, "charts")
    try:
        wanted = list(mappings_at(read(read_text(chart_file)), ("dependencies", "*")))
    except InputError as error:
        error.file = chart_file
        raise
    present = os.listdir(vendored) if os.path.isdir(vendored) else []
    if all(
        {each.get("name"), f"{each.get('name')}-{each.get('version')}.tgz"} & {*present}
        for each in wanted
    ):
        return
    build = [helm, "dependency", "build", "--", path]
    try:
        run("helm dependency build", build, env=env, timeout=timeout)
        return
    except RenderError as error:
        if "no repository definition" not in error.message:
            raise
    # With a Chart.lock, Helm insists that each repository was added. Leave the user's list alone.
    with tempfile.TemporaryDirectory(prefix="manifest-fixups-") as scratch:
        own = {"HELM_REPOSITORY_CONFIG": f"{scratch}/list.yaml", "HELM_REPOSITORY_CACHE": scratch}
        env = {**(env or {}), **own}
        for number, url in enumerate(sorted({str(each.get("repository")) for each in wanted})):
            if url.startswith(("http://", "https://")):
                run(
                    "helm repo add",
                    [helm, "repo", "add", f"r{number}", url],
                    env=env,
                    timeout=timeout,
                )
        run("helm dependency build", build, env=env, timeout=timeout)
