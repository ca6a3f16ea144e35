"""Run helmfile, Helm or kustomize, read a folder, or render Argo CD Applications.

This is the one place that starts processes. `env` is added to this process's environment, where
None removes a variable, and `timeout` is in seconds.
"""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from manifest_fixups._gitops.applications import (
        RenderedApp as RenderedApp,
        applications as applications,
    )
    from manifest_fixups.render._directory import folder as folder
    from manifest_fixups.render._helmfile.source import helmfile as helmfile
    from manifest_fixups.render._kustomize.source import kustomize as kustomize
    from manifest_fixups.testing._charts import chart as chart, chart_notes as chart_notes

_EXPORTS = {
    "_gitops.applications": "RenderedApp applications",
    "render._directory": "folder",
    "render._helmfile.source": "helmfile",
    "render._kustomize.source": "kustomize",
    "testing._charts": "chart chart_notes",
}
if not TYPE_CHECKING:
    __getattr__, __dir__, __all__ = lazy_exports(__name__, _EXPORTS)
