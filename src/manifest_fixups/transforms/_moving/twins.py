"""Refuses a stream in which one object would replace another."""

from __future__ import annotations

from manifest_fixups import kube
from manifest_fixups._model import Manifest, Resource
from manifest_fixups.kube._apply.annotations import HELM_FILENAME, is_local_config


def refuse_rivals(manifest: Manifest, applier: kube.Applier | None = None) -> None:
    """Fail if two different objects have one identity, and the `applier` applies them together.

    Equal copies, and a hook beside its twin of another phase, get a warning instead.
    """
    seen: dict[object, list[Resource]] = {}
    for resource in manifest:
        earlier = seen.setdefault((resource.group_kind, resource.namespace, resource.name), [])
        if earlier and resource.name:
            _compare(manifest, resource, earlier, applier or kube.Applier())
        earlier.append(resource)


def _compare(
    manifest: Manifest, resource: Resource, earlier: list[Resource], applier: kube.Applier
) -> None:
    if any(is_local_config(resource.annotations) for resource in (resource, *earlier)):
        return
    applied_together = [obj for obj in earlier if _run_together(obj, resource, applier)]
    twin = (applied_together or earlier)[0]
    place = f" at {twin.origin.place}" if twin.origin.place else ""
    problem = f"has the same identity as {twin}{place}"
    if applied_together and _without_bookkeeping(twin) != _without_bookkeeping(resource):
        # A kind has one definition in a cluster, whatever it is called.
        steps = "drop one" if resource.group_kind == kube.CRD else "drop or rename one"
        raise resource.error(f"{problem}, and differs, so it would replace it; {steps} with a step")
    manifest.warn(f"{problem}; both stay, and the last one applied wins", resource)


def _run_together(one: Resource, other: Resource, applier: kube.Applier) -> bool:
    first, second = (
        applier.handling(resource.group_kind, resource.annotations) for resource in (one, other)
    )
    if first.shares_phase_with(second) or set(one.hooks) & set(other.hooks):
        return True
    # No sync applies these, but a deletion may run both.
    phases = [set(kube.hook_phases(resource.annotations) or ()) for resource in (one, other)]
    return not (first.turns or second.turns) and phases[0] == phases[1]


def _without_bookkeeping(resource: Resource) -> Resource:
    bare = resource.copy()
    bare.remove_annotation(HELM_FILENAME)
    return bare
