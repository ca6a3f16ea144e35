"""Pushes objects behind the webhooks that guard them, and keeps the order of all other waves."""

from collections import defaultdict, deque
from collections.abc import Iterable

from manifest_fixups._errors import TransformError
from manifest_fixups.analysis._sync.order import Edge, Node
from manifest_fixups.kube import Turn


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
    """Each position keeps its wave, unless the one before it has taken that."""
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
