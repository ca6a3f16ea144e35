"""The limits on a sync plan: release order, webhooks, and objects that have to stay together.

Argo CD waits for the health of everything in a wave before it starts the next. So where the plan
delays an object, what shared its wave is now waited for without it, and may never be healthy.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

from manifest_fixups import kube
from manifest_fixups._errors import TransformError
from manifest_fixups._model import Resource
from manifest_fixups.analysis._survey import Survey
from manifest_fixups.analysis._sync.order import Edge, Node
from manifest_fixups.analysis._sync.storage import waiting_claims
from manifest_fixups.kube import Turn
from manifest_fixups.kube._apply.health import has_health

_SERVERS = ("Deployment", "StatefulSet", "DaemonSet")
# What these wait for is never something that another release needs of theirs.
_ACCESSORIES = ("Ingress", "Service", "HorizontalPodAutoscaler", "PersistentVolumeClaim")


def release_of(resource: Resource) -> str:
    """Return a resource's release as `Origin.needs` spells it, which is "/" for none."""
    return f"{resource.origin.release_namespace or ''}/{resource.origin.release or ''}"


def in_order_of_needs(releases: Mapping[str, Resource]) -> dict[str, list[str]]:
    """Return each release with those that it needs, ordered so that these come first.

    Args:
        releases: For each release, any one of its objects.
    """
    needs = {
        name: [need for need in member.origin.needs if need in releases]
        for name, member in releases.items()
    }
    try:
        return {name: needs[name] for name in TopologicalSorter(needs).static_order()}
    except CycleError as error:
        cycle = " needs ".join(reversed(error.args[1]))
        raise TransformError(f"the releases' needs are a cycle: {cycle}; remove one") from None


def push_behind_webhooks(nodes: list[Node]) -> None:
    """Move each guarded object after its webhook's workload.

    While solving, a position is a turn and a sub-step. They are then renumbered as whole waves.
    """
    causes: dict[Node, Edge] = {}
    touching: dict[Node, list[Edge]] = defaultdict(list)
    waiting = deque(edge for node in nodes for edge in node.needs)
    for edge in waiting:
        touching[edge.needed].append(edge)
        touching[edge.own].append(edge)
    positions = {node: (node.turn, 0) for node in nodes}
    while waiting:
        edge = waiting.popleft()
        turn, step = positions[edge.needed]
        guard = positions[edge.guard] if edge.guard else None
        # An ordinary object cannot follow a hook into another phase.
        can_follow = edge.own.turn.phase == turn.phase
        if can_follow and not edge.need.is_met(positions[edge.own], (turn, step), guard):
            positions[edge.own] = turn, step + 1 if edge.guard else step
            causes[edge.own] = edge
            _refuse_a_cycle(edge, causes)
            waiting += touching[edge.own]
    waves = _as_whole_waves(positions.values())
    for node in nodes:
        reason = "an earlier wave had to be split"
        if cause := causes.get(node):
            reason = f"it waits for {cause.needed.resource}, which {cause.need.reason}"
        node.move(waves[positions[node]], reason)


def _as_whole_waves(positions: Iterable[tuple[Turn, int]]) -> dict[tuple[Turn, int], Turn]:
    """Return a whole wave for each position: its own, unless an earlier one has taken that."""
    waves, last = {}, None
    for turn, step in sorted(set(positions)):
        last = max(turn, Turn(last.phase, last.wave + 1)) if last else turn
        waves[turn, step] = last
    return waves


def _refuse_a_cycle(latest: Edge, causes: dict[Node, Edge]) -> None:
    chain = [latest.own, latest.needed]
    while chain[-1] is not latest.own:
        if chain[-1] not in causes:
            return
        chain.append(causes[chain[-1]].needed)
    cycle = " needs ".join(str(node.resource) for node in chain)
    raise TransformError(f"no order of waves can work, because of a cycle: {cycle}")


def keep_waves_together(
    survey: Survey, before: dict[Node, kube.Turn], needed_releases: set[str]
) -> None:
    """Move what has a health along with the latest object of its former wave, unless it is needed.

    Args:
        survey: The stream.
        before: Each node, with the phase and wave that it had.
        needed_releases: The releases that others wait for.
    """
    targets = _targets(survey, before)
    if targets:
        for node in _meant_to_be_awaited(survey, list(before), needed_releases):
            targets.pop(node, None)
    staying = [node for node in before if node not in targets]
    while staying:
        node = staying.pop()
        for needed in (edge.needed for edge in node.needs):
            if needed in targets and targets[needed] > node.turn:
                del targets[needed]
                staying.append(needed)
    for node, turn in targets.items():
        node.move(turn, "the sync would otherwise wait for it, without the rest of its wave")


def keep_claims_with_users(survey: Survey, nodes: list[Node]) -> None:
    by_key = {node.resource.key: node for node in nodes}
    ordinary = [node.turn for node in nodes if not node.is_hook]
    for claim, users in waiting_claims(survey):
        node = by_key[claim.key]
        if first := min((by_key[user.key] for user in users), key=_turn, default=None):
            turn, reason = first.turn, f"it may not be bound until {first.resource} uses it"
        else:
            turn, reason = (
                max(ordinary, default=node.turn),
                "it has no user, so it may stay Pending",
            )
        if node.turn < turn and (node.is_hook or node.turn.phase == turn.phase):
            node.move(turn, reason)


def _turn(node: Node) -> kube.Turn:
    return node.turn


def _targets(survey: Survey, before: dict[Node, kube.Turn]) -> dict[Node, kube.Turn]:
    ordinary = [node for node in before if not node.is_hook]
    latest: dict[kube.Turn, kube.Turn] = {}
    # For each release and former wave, this is where the first of that wave's objects is now.
    earliest: dict[str, dict[kube.Turn, kube.Turn]] = defaultdict(dict)
    for node in ordinary:
        old, starts = before[node], earliest[release_of(node.resource)]
        latest[old] = max(node.turn, latest.get(old, node.turn))
        starts[old] = min(node.turn, starts.get(old, node.turn))
    targets = {}
    for node in ordinary:
        target = latest[before[node]]
        if node.turn < target and _may_be_unhealthy(survey, node.resource):
            starts = earliest[release_of(node.resource)]
            if all(target < start for old, start in starts.items() if old > before[node]):
                targets[node] = target
    return targets


def _may_be_unhealthy(survey: Survey, resource: Resource) -> bool:
    if resource.group_kind == ("", "Service"):
        return kube.mapping_at(survey.body(resource), "spec").get("type") == "LoadBalancer"
    return has_health(resource.group_kind)


def _meant_to_be_awaited(survey: Survey, nodes: list[Node], releases: set[str]) -> list[Node]:
    """Return the workloads that stay in their wave, because a webhook's workload may need them."""
    serving = {edge.needed for node in nodes for edge in node.needs if edge.guard}
    charts = {_chart_of(survey, node.resource) for node in serving}

    def is_meant(resource: Resource) -> bool:
        if any(resource.get("spec", switch) is True for switch in ("paused", "suspend")):
            return False
        if release_of(resource) in releases:
            return resource.kind not in _ACCESSORIES
        is_beside = resource.kind in _SERVERS and _chart_of(survey, resource) in charts
        return is_beside and not _needs_the_unknown(survey, resource)

    return [node for node in nodes if node in serving or is_meant(node.resource)]


def _chart_of(survey: Survey, resource: Resource) -> tuple[str, str, str | None]:
    folder = (resource.origin.source or "").rpartition("/templates/")[0]
    return release_of(resource), folder, survey.namespace_of(resource)


def _needs_the_unknown(survey: Survey, workload: Resource) -> bool:
    """Say whether a workload mounts something that the stream lacks.

    An operator may make that for an object which has been delayed.
    """
    return any(
        reference.is_mounted and not reference.optional and not survey.providers(reference)
        for reference in survey.references(workload)
    )
