"""Hooks, waves and sync options: how Argo CD, Helm and kubectl apply an object."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .annotations import (
        ARGOCD_HOOK,
        HELM_DELETE_POLICY,
        HELM_FILENAME,
        HELM_HOOK,
        HOOK_WEIGHT,
        INSTALLATION_ID,
        INSTANCE_LABEL,
        RESOURCE_POLICY,
        SYNC_OPTIONS,
        SYNC_WAVE,
        TRACKING_ID,
        comma_list,
        is_local_config,
        sync_options,
        with_sync_option,
        without_protection,
    )
    from .applier import APP_OPTIONS, Applier, Tool
    from .drift import DiffMode, drifting_fields
    from .handling import Handling
    from .health import has_health
    from .kind_order import KIND_ORDER, kind_rank
    from .misspelt import ignored_annotations
    from .removal import goes_by_scaling, goes_with, remark_on_removal
    from .turns import (
        HOOK_NAMES,
        POST,
        PRE,
        SYNC,
        SYNC_PHASES,
        Turn,
        annotations_for_turn,
        helm_events,
        hook_phases,
        hook_weight,
        turn,
    )
else:
    __getattr__, __dir__ = lazy_exports(__name__)
