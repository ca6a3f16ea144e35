"""Finds what an object asks for, and another one still holds when it is applied.

A cluster gives each node port and each address to one Service, and has one default PriorityClass.
"""

from collections.abc import Iterator, Sequence

from manifest_fixups import kube
from manifest_fixups._model import Identity, Resource
from manifest_fixups.analysis._objects import handling_of
from manifest_fixups.kube._apply.annotations import option_values, sync_options

Pair = tuple[Identity, Resource | None, Resource | None]


def _held_by(resource: Resource | None) -> Iterator[str]:
    """Yield words for each thing that only one object of a cluster can have."""
    if resource and resource.group_kind == ("", "Service"):
        spec = kube.mapping_at(resource.get("spec"))
        ports = [port for _, port in kube.values_at(spec, ("ports", "*", "nodePort"))]
        for port in (*ports, spec.get("healthCheckNodePort")):
            if port and type(port) is int:
                yield f"the node port {port}"
        if (address := spec.get("clusterIP")) not in (None, "", "None"):
            yield f"the address {address}"
    elif resource and resource.kind == "PriorityClass" and resource.get("globalDefault") is True:
        yield "globalDefault"


def clashes(pairs: Sequence[Pair], applier: kube.Applier) -> dict[Identity, str]:
    """Return why objects are refused, given the old and the new version of each."""
    changed = [pair for pair in pairs if not (pair[1] and pair[2] and pair[1].text == pair[2].text)]
    holders = {held: (key, was, now) for key, was, now in changed if was for held in _held_by(was)}
    if not holders:
        return {}
    found = {}
    for identity, _, wanting in changed:
        for held in (held for held in _held_by(wanting) if held in holders):
            key, was, now = holders[held]
            if wanting and key != identity and not _is_freed_before(was, now, wanting, applier):
                advice = "free it in an earlier sync"
                found[identity] = f"it asks for {held}, which {was} still has; {advice}"
    return found


def _is_freed_before(
    was: Resource, now: Resource | None, wanting: Resource, applier: kube.Applier
) -> bool:
    before, turn = handling_of(now or was, applier), handling_of(wanting, applier).turn
    if not (turn and before.turn):
        return True
    if now:
        return before.turn < turn
    # Argo CD prunes ahead of the rest of a wave. Helm and kubectl delete after all else.
    own = option_values(sync_options(was.annotations))
    is_last = applier.has("PruneLast") or own.get("PruneLast") == "true"
    return applier.traits.has_waves and before.pruned and not is_last and before.turn <= turn
