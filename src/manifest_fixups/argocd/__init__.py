"""A kit for Argo CD config management plugins."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from manifest_fixups.argocd._discovery import discover as discover
    from manifest_fixups.argocd._environment import BuildEnvironment as BuildEnvironment
    from manifest_fixups.argocd._parameters import (
        announce as announce,
        read_parameters as read_parameters,
    )
    from manifest_fixups.argocd._protocol import generate as generate, run_plugin as run_plugin

# Imported on first use: discovery runs for every app, and must load next to nothing.
_HOME_OF = {
    "BuildEnvironment": "_environment",
    "announce": "_parameters",
    "discover": "_discovery",
    "generate": "_protocol",
    "read_parameters": "_parameters",
    "run_plugin": "_protocol",
}
__all__ = sorted(_HOME_OF)

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _HOME_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(__import__(f"{__name__}.{_HOME_OF[name]}", fromlist=[name]), name)
