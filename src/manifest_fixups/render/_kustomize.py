"""A kustomization."""

from __future__ import annotations

import os
from collections.abc import Sequence

from manifest_fixups._model.loading import loads
from manifest_fixups._model.manifest import Manifest
from manifest_fixups.options import as_tuple
from manifest_fixups.render._process import DEFAULT_TIMEOUT, Environment, find_program, run


def kustomize(
    path: str | os.PathLike[str] = ".",
    *,
    args: Sequence[str] = (),
    binary: str | os.PathLike[str] = "kustomize",
    env: Environment | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
    allow_empty: bool = False,
) -> Manifest:
    """`kustomize build`, with `args` as further flags."""
    program = find_program(binary, "binary= or KUSTOMIZE_BINARY", env)
    argv = [program, "build", *as_tuple(args), "--", os.fspath(path)]
    output = run("kustomize build", argv, env=env, timeout=timeout)
    return loads(output, name="<kustomize>", allow_empty=allow_empty)
