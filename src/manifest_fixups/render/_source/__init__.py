"""Renders one source of an app as Argo CD would, within its repository."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from manifest_fixups.render._kustomize import KUSTOMIZATIONS

    from .rendering import releases_of, render_source
    from .sources import (
        ChartSource,
        DirectorySource,
        HelmfileSource,
        KustomizeSource,
        Programs,
    )
    from .values_globs import values_files, without_braces
else:
    __getattr__, __dir__ = lazy_exports(__name__)
