"""The step that changes images."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .step import Image, Images
else:
    __getattr__, __dir__ = lazy_exports(__name__)
