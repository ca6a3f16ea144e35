"""Pushes objects behind the webhooks that guard them, and keeps the order of all other waves."""

from collections import defaultdict, deque
from collections.abc import Callable

from manifest_fixups._errors import TransformError
from manifest_fixups._model import Resource
from manifest_fixups.analysis._sync.named_needs import Need
from manifest_fixups.kube import Turn


def waves_with_waits(
    needs: list[Need],
    resources: list[Resource],
    when: dict[int, Turn],
    move: Callable[[Resource, Turn, str], None],
) -> None:
    """A waiting object first takes a step between two waves. Then the steps become waves."""
    places = {key: (turn, 0) for key, turn in when.items()}
    causes: dict[int, Need] = {}
    touched_by: dict[int, list[Need]] = defaultdict(list)
    for need in needs:
        touched_by[id(need.needed)].append(need)
        touched_by[id(need.resource)].append(need)
    waiting = deque(needs)
    while waiting:
        need = waiting.popleft()
        own, theirs = places[id(need.resource)], places[id(need.needed)]
        # An ordinary object cannot follow a hook into another phase.
        if own[0].phase == theirs[0].phase and not need.is_met(
            own, theirs, places.get(id(need.guard))
        ):
            places[id(need.resource)] = theirs[0], theirs[1] + bool(need.guard)
            causes[id(need.resource)] = need
            _refuse_a_cycle(need, causes)
            waiting += touched_by[id(need.resource)]
    numbered: dict[tuple[Turn, int], Turn] = {}
    last = None
    for turn, step in sorted(set(places.values())):
        last = max(turn, Turn(last.phase, last.wave + 1)) if last else turn
        numbered[turn, step] = last
    for each in resources:
        reason = "an earlier wave had to be split"
        if cause := causes.get(id(each)):
            reason = f"it waits for {cause.needed}, which {cause.reason}"
        move(each, numbered[places[id(each)]], reason)


def _refuse_a_cycle(latest: Need, causes: dict[int, Need]) -> None:
    chain = [latest.resource, latest.needed]
    while chain[-1] is not latest.resource:
        if not (cause := causes.get(id(chain[-1]))):
            return
        chain.append(cause.needed)
    cycle = " needs ".join(map(str, chain))
    raise TransformError(f"no order of waves can work, because of a cycle: {cycle}")
