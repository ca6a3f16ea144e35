"""Keeps the plan from doing harm.

Argo CD waits for the health of everything in a wave before it starts the next. So where the plan
delays an object, what shared its wave is now waited for without it, and may never be healthy.
"""

from collections import defaultdict

from manifest_fixups import kube
from manifest_fixups._model import Resource
from manifest_fixups.analysis._survey import Survey
from manifest_fixups.analysis._sync.claims import waiting_claims
from manifest_fixups.analysis._sync.order import Node
from manifest_fixups.analysis._sync.release_order import release_of
from manifest_fixups.kube._apply.health import has_health

_SERVERS = ("Deployment", "StatefulSet", "DaemonSet")
# What these wait for is never something that another release needs of theirs.
_ACCESSORIES = ("Ingress", "Service", "HorizontalPodAutoscaler", "PersistentVolumeClaim")


def keep_waves_together(
    survey: Survey, before: dict[Node, kube.Turn], needed_releases: set[str]
) -> None:
    """Move what has a health along with the latest object of its former wave, unless it is needed.

    Args:
        survey: The stream.
        before: Each node, with the turn that it had.
        needed_releases: The releases that others wait for.
    """
    targets = _targets(survey, before)
    for node in _meant_to_be_awaited(survey, list(before), needed_releases) if targets else ():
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
    """A webhook's workload may need the others of its chart, such as one that injects its CA."""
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
    """What the stream lacks may be made by an operator, for an object that has been delayed."""
    return any(
        each.is_mounted and not each.optional and not survey.providers(each)
        for each in survey.references(workload)
    )
