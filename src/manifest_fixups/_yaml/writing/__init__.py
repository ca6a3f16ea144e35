"""Writes YAML: new nodes, and splices into existing text."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .emit import Style, block, escape_json, indented
    from .items import list_items, list_of
    from .layout import Layout
    from .lines import line_of
    from .verified import rewrite, write
else:
    __getattr__, __dir__ = lazy_exports(__name__)
