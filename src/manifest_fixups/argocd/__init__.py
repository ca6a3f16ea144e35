"""A kit for Argo CD config management plugins."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from manifest_fixups.argocd._app.discovery import discover as discover
    from manifest_fixups.argocd._app.environment import BuildEnvironment as BuildEnvironment
    from manifest_fixups.argocd._app.parameters import (
        announce as announce,
        read_parameters as read_parameters,
    )
    from manifest_fixups.argocd._own_plugin import run_plugin as run_plugin
    from manifest_fixups.argocd._protocol import generate as generate
    from manifest_fixups.argocd._stock.any_renderer import run_renderer as run_renderer
    from manifest_fixups.argocd._stock.plugin import fix_app as fix_app, render_app as render_app

_EXPORTS = {
    "argocd._app.discovery": "discover",
    "argocd._app.environment": "BuildEnvironment",
    "argocd._app.parameters": "announce read_parameters",
    "argocd._own_plugin": "run_plugin",
    "argocd._protocol": "generate",
    "argocd._stock.any_renderer": "run_renderer",
    "argocd._stock.plugin": "fix_app render_app",
}
if not TYPE_CHECKING:
    __getattr__, __dir__, __all__ = lazy_exports(__name__, _EXPORTS)
