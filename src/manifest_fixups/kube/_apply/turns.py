"""When Argo CD and Helm apply an object, going by its annotations."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from manifest_fixups.kube._apply.annotations import (
    ARGOCD_HOOK,
    HELM_HOOK,
    HOOK_WEIGHT,
    SYNC_WAVE,
    comma_list,
)

SYNC_PHASES = ("PreSync", "Sync", "PostSync")
PRE, SYNC, POST = range(3)
_ARGOCD_HOOKS = (*SYNC_PHASES, "SyncFail", "PreDelete", "PostDelete", "Skip")
_PHASES_OF_EVENTS = {
    "pre-install": "PreSync",
    "pre-upgrade": "PreSync",
    "post-install": "PostSync",
    "post-upgrade": "PostSync",
    "pre-delete": "PreDelete",
    "post-delete": "PostDelete",
}
HOOK_NAMES = frozenset(
    (*_ARGOCD_HOOKS, *_PHASES_OF_EVENTS, "pre-rollback", "post-rollback", "crd-install")
) | {"test", "test-success", "test-failure"}
# This is the order of kinds within one wave, which Argo CD took over from Helm.
KIND_ORDER = (
    *("PriorityClass", "Namespace", "NetworkPolicy", "ResourceQuota", "LimitRange"),
    *("PodSecurityPolicy", "PodDisruptionBudget", "ServiceAccount", "Secret", "ConfigMap"),
    *("StorageClass", "PersistentVolume", "PersistentVolumeClaim", "CustomResourceDefinition"),
    *("ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding", "Service", "DaemonSet", "Pod"),
    *("ReplicationController", "ReplicaSet", "Deployment", "HorizontalPodAutoscaler"),
    *("StatefulSet", "Job", "CronJob", "IngressClass", "Ingress", "APIService"),
)


class Turn(NamedTuple):
    """A `phase`, as an index of SYNC_PHASES, and a `wave` within it. Turns compare by time."""

    phase: int
    wave: int

    def __str__(self) -> str:
        return f"{SYNC_PHASES[self.phase]} wave {self.wave}"


def helm_events(annotations: Mapping[str, str]) -> list[str]:
    """Return the Helm hook events among an object's `annotations`, such as "pre-install"."""
    events = comma_list(annotations.get(HELM_HOOK, ""))
    return [] if events == ["crd-install"] else events


def hook_weight(annotations: Mapping[str, str]) -> int:
    """Return the Helm hook weight among an object's `annotations`, or 0."""
    return wave_number(annotations.get(HOOK_WEIGHT, "")) or 0


def hook_phases(annotations: Mapping[str, str]) -> list[str] | None:
    """Return the phases in which Argo CD runs a hook with these `annotations`, or else None."""
    own, events = comma_list(annotations.get(ARGOCD_HOOK, "")), helm_events(annotations)
    phases = [phase for phase in own if phase in _ARGOCD_HOOKS] or [
        _PHASES_OF_EVENTS[event] for event in events if event in _PHASES_OF_EVENTS
    ]
    is_marked = ARGOCD_HOOK in annotations
    is_marked |= annotations.get(HELM_HOOK) not in (None, "crd-install")
    return list(dict.fromkeys(phases)) if is_marked else None


def argocd_turns(annotations: Mapping[str, str]) -> tuple[Turn, ...]:
    phases = hook_phases(annotations)
    wave = wave_number(annotations.get(SYNC_WAVE, ""))
    wave = hook_weight(annotations) if wave is None else wave
    named = ["Sync"] if phases is None else phases
    return tuple(Turn(index, wave) for index, name in enumerate(SYNC_PHASES) if name in named)


def annotations_for_turn(annotations: Mapping[str, str], wanted: Turn) -> dict[str, str]:
    """Return the annotations to set so that an object is first applied at `wanted`."""
    now, changes = argocd_turns(annotations)[0], {}
    if now.phase != wanted.phase:
        # Argo CD's own annotation overrides Helm's, so it has to repeat the other phases.
        old, new = SYNC_PHASES[now.phase], SYNC_PHASES[wanted.phase]
        phases = [new if phase == old else phase for phase in hook_phases(annotations) or ()]
        changes[ARGOCD_HOOK] = ",".join(dict.fromkeys(phases))
    if now.wave != wanted.wave:
        changes[SYNC_WAVE] = str(wanted.wave)
    return changes


def wave_number(text: str) -> int | None:
    return int(text) if re.fullmatch("[-+]?[0-9]{1,18}", text) else None


def kind_rank(kind: str) -> int:
    """Return a kind's place in the order of applying. All unknown kinds share the last."""
    return KIND_ORDER.index(kind) if kind in KIND_ORDER else len(KIND_ORDER)
