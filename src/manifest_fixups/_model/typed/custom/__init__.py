"""Models of custom resources, from their CRDs: at run time, and as source."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .building import custom_model
    from .source import models_source
else:
    __getattr__, __dir__ = lazy_exports(__name__)
