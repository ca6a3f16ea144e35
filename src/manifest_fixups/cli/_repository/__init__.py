"""The commands for a whole repository."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .flags import add_app_flags
else:
    __getattr__, __dir__ = lazy_exports(__name__)
