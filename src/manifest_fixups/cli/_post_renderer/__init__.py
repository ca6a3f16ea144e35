"""The filter when Helm itself runs it."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .under_helm import is_helm_the_caller, post_render
else:
    __getattr__, __dir__ = lazy_exports(__name__)
