"""Run helmfile, Helm or kustomize, read a folder, or render Argo CD Applications.

This is the one place that starts processes. `env` is added to this process's environment, where
None removes a variable, and `timeout` is in seconds.
"""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from manifest_fixups._apps import RenderedApp as RenderedApp, applications as applications
    from manifest_fixups.render._folder import folder as folder
    from manifest_fixups.render._helm import chart as chart, chart_notes as chart_notes
    from manifest_fixups.render._helmfile import helmfile as helmfile
    from manifest_fixups.render._kustomize import kustomize as kustomize
else:
    __getattr__, __dir__ = lazy_exports(__name__)
