"""A kustomization."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Sequence
from contextlib import ExitStack

from manifest_fixups._model import Manifest, loads
from manifest_fixups.options import as_tuple
from manifest_fixups.render._helm.charts import capability_flags
from manifest_fixups.render._kustomize.chart_namespaces import marking_helm, move_marks_to_origins
from manifest_fixups.render._run.context import Context, Environment
from manifest_fixups.render._run.flags import take_flag
from manifest_fixups.render._run.process import DEFAULT_TIMEOUT, find_program, run
from manifest_fixups.render._run.scratch import helm_with_logins
from manifest_fixups.transforms._moving.inject_namespace import Injection, InjectNamespace


def kustomize(
    path: str | os.PathLike[str] = ".",
    *,
    args: Sequence[str] = (),
    binary: str | os.PathLike[str] = "kustomize",
    env: Environment | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
    allow_empty: bool = False,
    kube_version: str | None = None,
    api_versions: Iterable[str] = (),
    helm_binary: str | os.PathLike[str] = "helm",
    inject_namespaces: bool = True,
) -> Manifest:
    """Run `kustomize build`.

    Args:
        path: The kustomization's folder.
        args: Further flags. With "--enable-helm", charts are rendered.
        binary: The program.
        env: What to add to its environment.
        timeout: In seconds.
        allow_empty: A render without objects is no error.
        kube_version: The version of Kubernetes that charts see.
        api_versions: The APIs that charts see.
        helm_binary: Helm.
        inject_namespaces: Give a chart's objects the namespace that the chart was told, which
            kustomize leaves out. Otherwise that is in their origin only.
    """
    context = Context.current().with_env(env)
    program = find_program(binary, "binary= or KUSTOMIZE_BINARY", context)
    named, words = take_flag(as_tuple(args), "--helm-command")
    with ExitStack() as stack:
        if {"--enable-helm", "--enable-helm=true"} & {*words}:
            helm = named or os.fspath(helm_binary)
            helm = shutil.which(helm, path=context.env.get("PATH")) or helm
            helm, context = stack.enter_context(helm_with_logins(helm, context))
            helm, context = stack.enter_context(marking_helm(helm, context))
            capabilities = [f"--helm-{f[2:]}" for f in capability_flags(kube_version, api_versions)]
            words = [f"--helm-command={helm}", *capabilities, *words]
        argv = [program, "build", *words, "--", os.fspath(path)]
        output = run("kustomize build", argv, context, timeout=timeout)
    manifest = loads(output.stdout, name="<kustomize>", allow_empty=allow_empty)
    for line in output.warnings:
        manifest.warn(f"kustomize: {line.removeprefix('# ')}")
    move_marks_to_origins(manifest)
    if inject_namespaces and any(each.origin.release_namespace for each in manifest):
        Injection(InjectNamespace(per_release=True)).place(manifest)
    return manifest
