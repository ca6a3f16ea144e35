"""Makes a copy of a stream that can live beside the original."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .step import Preview
else:
    __getattr__, __dir__ = lazy_exports(__name__)
