"""Keeps the paths that an app's repository names inside that repository."""

from __future__ import annotations

import os

from manifest_fixups._errors import ConfigError


def confined(path: str, root: str | None) -> str:
    """The path, unless it or a link on its way leaves `root`. None confines nothing."""
    if "\0" in path:
        raise ConfigError("a path cannot hold a NUL character")
    if root is not None:
        real_root = os.path.realpath(root)
        if os.path.commonpath([real_root, os.path.realpath(path)]) != real_root:
            raise ConfigError(
                "leads out of the repository, which a path or link may not", file=path
            )
    return path
