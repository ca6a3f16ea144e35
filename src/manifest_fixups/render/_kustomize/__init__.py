"""Builds a kustomization."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .building import kustomize
    from .confinement import (
        FOLDER_KEYS,
        KUSTOMIZATIONS,
        checked_context,
        named_folders,
        refuse_local_repository,
    )
else:
    __getattr__, __dir__ = lazy_exports(__name__)
