"""Works out the phases and waves with which a first sync succeeds.

It goes in passes. Hooks that cannot stay in their phase join the Sync phase. Each release moves
behind those that it needs. What an object names is pulled forward to that object. What a webhook
guards is pushed behind the webhook's workload. Last, what could not be healthy without the objects
that have moved goes along with them.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass

from manifest_fixups._model import Resource
from manifest_fixups.analysis._survey import Survey
from manifest_fixups.analysis._sync.constraints import (
    in_order_of_needs,
    keep_claims_with_users,
    keep_waves_together,
    push_behind_webhooks,
    release_of,
)
from manifest_fixups.analysis._sync.order import Node, graph_of
from manifest_fixups.kube import Turn
from manifest_fixups.kube._apply.turns import PRE, SYNC


@dataclass(frozen=True)
class Shift:
    """A move of `resource` to the phase and wave `turn`, for a `reason` given in words."""

    resource: Resource
    turn: Turn
    reason: str


def sync_plan(survey: Survey) -> list[Shift]:
    """Return the shifts that leave the `survey` no unmet need. A cycle is a TransformError."""
    nodes = graph_of(survey)
    before = {node: node.turn for node in nodes}
    releases: dict[str, list[Node]] = defaultdict(list)
    for node in nodes:
        releases[release_of(node.resource)].append(node)
    awaited = in_order_of_needs({name: own[0].resource for name, own in releases.items()})
    _move_hooks(nodes, releases, awaited)
    _order_releases(releases, awaited)
    _join_phases(nodes)
    _pull_forward(nodes)
    push_behind_webhooks(nodes)
    keep_waves_together(survey, before, {name for names in awaited.values() for name in names})
    keep_claims_with_users(survey, nodes)
    return [
        Shift(node.resource, node.turn, node.reason)
        for node, turn in before.items()
        if node.turn != turn
    ]


def _named_by(node: Node) -> list[Node]:
    return [edge.needed for edge in node.needs if not (edge.guard or edge.need.follows)]


def _waves(nodes: list[Node]) -> set[int]:
    return {node.turn.wave for node in nodes if node.turn.phase == SYNC}


def _move_hooks(
    nodes: list[Node], releases: dict[str, list[Node]], awaited: dict[str, list[str]]
) -> None:
    """Move a PreSync hook into the Sync phase if it needs an ordinary object."""
    moving: dict[Node, str] = {}
    early = [node for node in nodes if node.turn.phase == PRE]
    while newly := dict(_hooks_that_cannot_stay(early, moving, awaited)):
        moving |= newly
    for members in releases.values():
        hooks = [node for node in members if node in moving]
        weights = sorted({hook.turn.wave for hook in hooks}, reverse=True)
        first = min(_waves(members), default=0)
        waves = {weight: first - rank for rank, weight in enumerate(weights, 1)}
        for hook in hooks:
            hook.move(Turn(SYNC, waves[hook.turn.wave]), moving[hook])


def _hooks_that_cannot_stay(
    early: list[Node], moving: dict[Node, str], awaited: dict[str, list[str]]
) -> Iterator[tuple[Node, str]]:
    first_moved: dict[str, int] = {}
    for hook in sorted(moving, key=lambda node: node.turn):
        first_moved.setdefault(release_of(hook.resource), hook.turn.wave)
    for hook in (node for node in early if node not in moving):
        release = release_of(hook.resource)
        if late := [node for node in _named_by(hook) if node in moving or not node.is_hook]:
            yield hook, f"it needs {late[0].resource}, which PreSync does not apply"
        elif awaited[release]:
            yield hook, f"its release needs {awaited[release][0]}"
        elif hook.turn.wave > first_moved.get(release, hook.turn.wave):
            yield hook, "it runs after a hook that had to move"


def _order_releases(releases: dict[str, list[Node]], awaited: dict[str, list[str]]) -> None:
    last_waves: dict[str, int] = {}
    for name, others in awaited.items():
        members = [node for node in releases[name] if node.turn.phase == SYNC]
        ends = [(last_waves[other], other) for other in others if other in last_waves]
        if members and ends:
            end, last = max(ends)
            distance = max(0, end + 1 - min(_waves(members)))
            for node in members:
                node.move(Turn(SYNC, node.turn.wave + distance), f"its release needs {last}")
        # A release without a wave of its own passes on what it waits for.
        if waves := _waves(members) | {wave for wave, _ in ends}:
            last_waves[name] = max(waves)


def _join_phases(nodes: list[Node]) -> None:
    """Bring a guarded object, and what its webhook needs from a later phase, into one phase."""
    for edge in (edge for node in nodes for edge in node.needs):
        own, needed = edge.own, edge.needed
        if not edge.guard or edge.is_met or needed.turn.phase <= own.turn.phase:
            continue
        if needed.is_hook:
            # It follows the guard by a wave, since it has to find the guard there.
            is_beside = edge.guard.turn.phase == own.turn.phase
            wave = edge.guard.turn.wave + 1 if is_beside else own.turn.wave
            needed.move(Turn(own.turn.phase, wave), f"{own.resource} waits for it")
        else:
            own.move(needed.turn, f"it waits for {needed.resource}, which {edge.need.reason}")


def _pull_forward(nodes: list[Node]) -> None:
    waiting = deque(sorted(nodes, key=lambda node: node.turn))
    while waiting:
        node = waiting.popleft()
        for needed in _named_by(node):
            if node.turn < needed.turn:
                needed.move(node.turn, f"{node.resource} needs it")
                waiting.append(needed)
