"""The step that applies house rules to pods."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .step import Containers, Pods
else:
    __getattr__, __dir__ = lazy_exports(__name__)
