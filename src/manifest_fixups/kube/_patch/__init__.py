"""JSON patches, strategic merges, and changes to pods."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .json_patches import json_patch, require_json_patch
    from .merging import strategic_merge
    from .pod_changes import append_to_pod, merge_into_pod, missing_defaults
else:
    __getattr__, __dir__ = lazy_exports(__name__)
