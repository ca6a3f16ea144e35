"""A kustomization."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Sequence

from manifest_fixups._model.loading import loads
from manifest_fixups._model.manifest import Manifest
from manifest_fixups.options import as_tuple
from manifest_fixups.render._helm import capability_flags
from manifest_fixups.render._helmfile_call import take_flag
from manifest_fixups.render._process import DEFAULT_TIMEOUT, Environment, find_program, run
from manifest_fixups.render._stand_ins import helm_with_logins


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
) -> Manifest:
    """`kustomize build` for `path`, with `args` as further flags.

    With "--enable-helm" among them, `helm_binary` renders the charts, which see `kube_version` and
    `api_versions`. `binary` is the program, `env` is added to its environment, and `timeout` is in
    seconds. A build without objects is an error unless `allow_empty` is set.
    """
    program = find_program(binary, "binary= or KUSTOMIZE_BINARY", env)
    named, words = take_flag(as_tuple(args), "--helm-command")
    helm = named or os.fspath(helm_binary)
    with helm_with_logins(shutil.which(helm) or helm, env) as (helm, env):
        if {"--enable-helm", "--enable-helm=true"} & {*words}:
            capabilities = [f"--helm-{f[2:]}" for f in capability_flags(kube_version, api_versions)]
            words = [f"--helm-command={helm}", *capabilities, *words]
        argv = [program, "build", *words, "--", os.fspath(path)]
        output = run("kustomize build", argv, env=env, timeout=timeout)
    return loads(output, name="<kustomize>", allow_empty=allow_empty)
