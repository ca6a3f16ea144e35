"""Renders a repository's Argo CD Applications, as Argo CD would and with no cluster."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .app import ARGOCD_KINDS, GROUP, App, text_at, texts_at
    from .choices import Choices
    from .renderer import Progress, Renderer, open_renderer
    from .rendering import NO_APPLICATION, RenderedApp, applications, render_all
    from .roots import Roots, find_roots
    from .walking import Found, may_be_a_parent, walk
else:
    __getattr__, __dir__ = lazy_exports(__name__)
