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
    from manifest_fixups.argocd._plugin import fix_app as fix_app, render_app as render_app
    from manifest_fixups.argocd._protocol import generate as generate, run_plugin as run_plugin
else:
    __getattr__, __dir__ = lazy_exports(__name__)
