"""What is applied when, and what needs what. `check` and the sync plan both read this."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from manifest_fixups._model import Resource
from manifest_fixups.analysis._survey import Survey
from manifest_fixups.analysis._sync.guarded import webhook_needs
from manifest_fixups.analysis._sync.named_needs import named_needs
from manifest_fixups.analysis._sync.needs import Need
from manifest_fixups.kube import Turn


@dataclass(eq=False)
class Node:
    """An object that a sync applies.

    Args:
        resource: The object.
        turn: When it is applied. The plan changes this.
        is_hook: Only a hook can be in another phase than Sync.
        needs: What it needs of others.
        reason: Why the plan first moved it, if it has.
    """

    resource: Resource
    turn: Turn
    is_hook: bool
    needs: list[Edge] = field(default_factory=list)
    reason: str = ""

    def move(self, turn: Turn, reason: str) -> None:
        if turn != self.turn:
            self.turn, self.reason = turn, self.reason or reason


@dataclass(frozen=True, eq=False)
class Edge:
    """A `need`, with the nodes of its three objects."""

    need: Need
    own: Node
    needed: Node
    guard: Node | None

    @property
    def is_met(self) -> bool:
        guard = self.guard.turn if self.guard else None
        return self.need.is_met(self.own.turn, self.needed.turn, guard)


def turns(survey: Survey) -> dict[int, Turn]:
    """Return the phase and wave of each object that a sync applies, by its `Resource.key`."""
    return {resource.key: when for resource in survey if (when := survey.handling(resource).turn)}


def needs(survey: Survey) -> list[Need]:
    """Return what the objects in the `survey` need of each other, once for each pair."""
    when = turns(survey)
    named = list(named_needs(survey, when))
    guarded = webhook_needs(
        survey, [resource for resource in survey if resource.key in when], named
    )
    every: dict[tuple[int, int, int | None], Need] = {}
    for need in (*named, *guarded):
        pair = need.resource.key, need.needed.key, need.guard.key if need.guard else None
        if pair not in every or need.is_certain:
            every[pair] = need
    return list(every.values())


def graph_of(survey: Survey) -> list[Node]:
    when = turns(survey)
    nodes = {
        resource.key: Node(resource, when[resource.key], survey.handling(resource).is_hook)
        for resource in survey
        if resource.key in when
    }
    for need in (need for need in needs(survey) if need.is_for_the_plan):
        own, guard = nodes[need.resource.key], nodes[need.guard.key] if need.guard else None
        own.needs.append(Edge(need, own, nodes[need.needed.key], guard))
    return list(nodes.values())


def unmet_needs(survey: Survey) -> Iterator[Need]:
    """Yield the `needs` in the `survey` that come too late, so that a first sync fails or hangs."""
    when = turns(survey)
    for need in needs(survey):
        guard = when[need.guard.key] if need.guard else None
        if not need.is_met(when[need.resource.key], when[need.needed.key], guard):
            yield need
