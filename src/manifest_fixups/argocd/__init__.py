"""A kit for Argo CD config management plugins."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from manifest_fixups.argocd._app import (
        BuildEnvironment as BuildEnvironment,
        announce as announce,
        discover as discover,
        read_parameters as read_parameters,
    )
    from manifest_fixups.argocd._own_plugin import run_plugin as run_plugin
    from manifest_fixups.argocd._protocol import generate as generate
    from manifest_fixups.argocd._stock import (
        fix_app as fix_app,
        render_app as render_app,
        run_renderer as run_renderer,
    )
else:
    __getattr__, __dir__ = lazy_exports(__name__)
