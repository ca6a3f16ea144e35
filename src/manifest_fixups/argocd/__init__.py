"""A kit for Argo CD config management plugins."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from manifest_fixups.argocd._discovery import discover as discover
    from manifest_fixups.argocd._environment import BuildEnvironment as BuildEnvironment
    from manifest_fixups.argocd._parameters import (
        announce as announce,
        read_parameters as read_parameters,
    )
    from manifest_fixups.argocd._protocol import generate as generate, run_plugin as run_plugin
    from manifest_fixups.argocd._stock import (
        fix_app as fix_app,
        render_app as render_app,
        run_renderer as run_renderer,
    )

_EXPORTS = {
    "argocd._discovery": "discover",
    "argocd._environment": "BuildEnvironment",
    "argocd._parameters": "announce read_parameters",
    "argocd._protocol": "generate run_plugin",
    "argocd._stock": "fix_app render_app run_renderer",
}
if not TYPE_CHECKING:
    __getattr__, __dir__, __all__ = lazy_exports(__name__, _EXPORTS)
