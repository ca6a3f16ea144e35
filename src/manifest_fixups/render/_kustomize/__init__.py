"""Builds a kustomization."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .building import kustomize
else:
    __getattr__, __dir__ = lazy_exports(__name__)
