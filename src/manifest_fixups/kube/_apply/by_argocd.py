"""What Argo CD 3.4 does with an object."""

from collections.abc import Mapping

from manifest_fixups.kube._api.kinds import CRD, NAMESPACE, Kind
from manifest_fixups.kube._apply.annotations import (
    delete_policies,
    is_kept_by_helm,
    option_values,
    sync_options,
)
from manifest_fixups.kube._apply.handling import Handling, Method, Subject, Traits
from manifest_fixups.kube._apply.health import has_health
from manifest_fixups.kube._apply.turns import argocd_turns, helm_events, hook_phases, kind_rank

# Argo CD's stock configuration hides these kinds from it.
_EXCLUDED = (
    ("", "Endpoints"),
    ("discovery.k8s.io", "EndpointSlice"),
    ("coordination.k8s.io", "Lease"),
)
TRAITS = Traits(
    reads_annotations=True, has_waves=True, brings_definitions_forward=True, tracks_objects=True
)


def place_in_wave(kind: Kind, name: str, on_server: bool) -> tuple[int, str]:
    return kind_rank(kind[1]), name


def handling(subject: Subject, app_options: Mapping[str, str]) -> Handling:
    kind, annotations, has_name, has_namespace, _, live_annotations = subject
    own, live = (option_values(sync_options(marks)) for marks in (annotations, live_annotations))
    options = {**app_options, **own}
    replaces = "true" in (given.get("Replace") for given in (app_options, own, live))
    forces = "true" in (given.get("Force") for given in (own, live))
    method: Method = "server-side" if options.get("ServerSideApply") == "true" else "client-side"
    method = "replace" if replaces else method
    phases = hook_phases(annotations)
    if kind in _EXCLUDED or phases == ["Skip"]:
        return Handling((), method, left_alone=True)
    # Argo CD only updates these two, since all of their objects would be deleted with them.
    is_recreated = replaces and forces and kind not in (CRD, NAMESPACE)
    # Ahead of an apply it reconciles a binding, which recreates one that has another role.
    is_binding = kind[0] == "rbac.authorization.k8s.io" and kind[1].endswith("Binding")
    is_remade = (forces and method == "client-side") or (is_binding and not replaces)
    if phases is not None:
        policies = delete_policies(annotations) or {"BeforeHookCreation"}
        turns, marks = argocd_turns(annotations), [*helm_events(annotations), *phases]
        return Handling(
            turns,
            method,
            is_hook=True,
            is_awaited_as_hook=has_health(kind),
            made_anew=is_recreated or not has_name or policies != {"HookFailed"},
            deleted_after="HookSucceeded" in policies,
            forced=forces,
            remade_if_refused=is_remade,
            is_for_removal=not turns and any(_is_removal(mark) for mark in marks),
        )
    # Argo CD stamps no CRD as its own, unless the CRD was rendered with a namespace.
    is_tracked = kind != CRD or has_namespace
    is_kept = options.get("Delete") == "false" or is_kept_by_helm(annotations)
    return Handling(
        argocd_turns(annotations),
        method,
        made_anew=is_recreated,
        forced=forces,
        remade_if_refused=is_remade,
        is_compared=True,
        pruned=is_tracked and options.get("Prune") != "false",
        deleted_with_app=kind != CRD and not is_kept,
        needs_approval=options.get("Prune") == "confirm",
    )


def _is_removal(event: str) -> bool:
    return event.lower().endswith(("delete", "rollback"))
