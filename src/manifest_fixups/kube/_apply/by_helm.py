"""What `helm upgrade --install` does with an object."""

from collections.abc import Mapping

from manifest_fixups.kube._api.kinds import CRD, WEBHOOK_CONFIGURATIONS, Kind
from manifest_fixups.kube._apply.annotations import HELM_HOOK, delete_policies, is_kept_by_helm
from manifest_fixups.kube._apply.handling import Handling, Method, Subject, Traits
from manifest_fixups.kube._apply.turns import (
    POST,
    PRE,
    SYNC,
    Turn,
    helm_events,
    hook_weight,
    kind_rank,
)

_PHASES = {"pre-install": PRE, "pre-upgrade": PRE, "post-install": POST, "post-upgrade": POST}
# Helm creates what is in a chart's crds/ folder ahead of every hook.
_BEFORE_ALL = Turn(PRE, -(2**63))
TRAITS = Traits(reads_annotations=True, runs_hooks_singly=True)


def place_in_wave(kind: Kind, name: str, on_server: bool) -> tuple[int, str]:
    # Helm 4 has webhooks ahead of the kinds that it does not know, which go by the alphabet.
    is_known_to_helm_4 = on_server and kind in WEBHOOK_CONFIGURATIONS
    return kind_rank(kind[1]), "" if is_known_to_helm_4 else kind[1]


def handling(subject: Subject, options: Mapping[str, str]) -> Handling:
    kind, annotations, has_name, _, template, live = subject
    method: Method = "server-side" if options.get("ServerSideApply") == "true" else "three-way"
    is_foreign = "meta.helm.sh/release-name" not in annotations
    # Helm names the file of every object from a template, but only of the first in a file of crds/.
    if kind == CRD and "templates" not in (template or "").split("/"):
        return Handling((_BEFORE_ALL,), method, is_applied_once=True, is_foreign=is_foreign)
    if HELM_HOOK not in annotations:
        is_kept = is_kept_by_helm(live or annotations)
        return Handling(
            (Turn(SYNC, 0),),
            method,
            pruned=not is_kept,
            deleted_with_app=not is_kept,
            refuses_foreign=True,
        )
    events = [event.lower() for event in helm_events(annotations)]
    phases = sorted({_PHASES[event] for event in events if event in _PHASES})
    policies = delete_policies(annotations, helm_alone=True) or {"BeforeHookCreation"}
    # Helm never deletes a CRD that is a hook.
    is_deleted = kind != CRD and policies != {"HookFailed"}
    runs_on_upgrade = any(event.endswith("-upgrade") for event in events)
    makes_room = is_deleted and "BeforeHookCreation" in policies
    return Handling(
        tuple(Turn(phase, hook_weight(annotations)) for phase in phases),
        method,
        is_hook=True,
        is_awaited_as_hook=kind in (("batch", "Job"), ("", "Pod")),
        made_anew=is_deleted and runs_on_upgrade,
        is_applied_once=not runs_on_upgrade,
        skips_install=not any(event.endswith("-install") for event in events),
        deleted_after=is_deleted and "HookSucceeded" in policies,
        is_for_removal=not phases
        and any(event.endswith(("delete", "rollback")) for event in events),
        is_foreign=is_foreign,
        needs_a_name=is_deleted or method == "server-side",
        refuses_any=has_name and runs_on_upgrade and not makes_room and method != "server-side",
    )
