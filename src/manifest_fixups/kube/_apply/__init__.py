"""Hooks, waves and sync options: how Argo CD, Helm and kubectl apply an object."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .annotations import (
        ARGOCD_HOOK,
        HELM_FILENAME,
        HELM_HOOK,
        INSTALLATION_ID,
        INSTANCE_LABEL,
        SYNC_OPTIONS,
        SYNC_WAVE,
        TRACKING_ID,
        comma_list,
        is_local_config,
        sync_options,
    )
    from .turns import HOOK_NAMES, SYNC_PHASES, Turn, helm_events, hook_phases, hook_weight, turn
else:
    __getattr__, __dir__ = lazy_exports(__name__)
