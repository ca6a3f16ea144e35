"""Answers Argo CD's question "is this app yours?". It logs any exit status but 0 as an error."""

from __future__ import annotations

import os

HELMFILES = ("helmfile.yaml", "helmfile.yaml.gotmpl", "helmfile.d")


def discover(*patterns: str) -> int:
    """Print a file of this folder that matches one of the glob `patterns`, if any. Returns 0."""
    from glob import iglob

    for pattern in patterns:
        if found := next(iglob(pattern, recursive=True), None):
            print(ascii(found)[1:-1])
            break
    return 0


def wants_helmfile(folder: str, global_options: str, has_inline_helmfile: bool) -> bool:
    names_a_file = any(
        word.startswith(("-f", "--file=")) or word == "--file" for word in global_options.split()
    )
    has_a_file = any(os.path.exists(os.path.join(folder, name)) for name in HELMFILES)
    return names_a_file or has_inline_helmfile or has_a_file


def discover_helmfile() -> int:
    """Print a line if this folder is a helmfile app. Others are left to Argo CD itself."""

    def setting(name: str) -> str:
        return next(
            filter(None, (os.environ.get(p + name) for p in ("PARAM_", "ARGOCD_ENV_", ""))), ""
        )

    if wants_helmfile("", setting("HELMFILE_GLOBAL_OPTIONS"), bool(setting("HELMFILE_HELMFILE"))):
        print("helmfile")
    return 0
