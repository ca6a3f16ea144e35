"""Our own plugin."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .any_renderer import run_renderer
    from .options import Parameters
    from .own_parameters import announcements, with_parameters
    from .plugin import fix_app, render_app, stock_generate, stock_init
else:
    __getattr__, __dir__ = lazy_exports(__name__)
