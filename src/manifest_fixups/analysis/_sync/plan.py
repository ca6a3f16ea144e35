"""Works out the phases and waves with which a first sync succeeds.

It goes in four passes. Hooks that cannot stay in their phase join the Sync phase. Each release
moves behind those that it needs. What an object names is pulled forward to that object. Last,
what a webhook guards is pushed behind the webhook's workload.
"""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass

from manifest_fixups._model import Resource
from manifest_fixups.analysis._survey import Survey
from manifest_fixups.analysis._sync.named_needs import Need
from manifest_fixups.analysis._sync.order import needs, turns
from manifest_fixups.analysis._sync.release_order import in_order_of_needs, release_of
from manifest_fixups.analysis._sync.waiting import waves_with_waits
from manifest_fixups.kube import Turn, hook_phases

_PRE, _SYNC, _POST = range(3)


@dataclass(frozen=True)
class Shift:
    """`resource` should be applied in this `turn`, for the `reason` given in words."""

    resource: Resource
    turn: Turn
    reason: str


def sync_plan(survey: Survey) -> list[Shift]:
    """The shifts after which the `survey` has no unmet need. Raises TransformError for a cycle."""
    plan = _Plan(survey)
    plan.move_hooks()
    plan.order_releases()
    plan.pull_forward()
    waves_with_waits(plan.needs, plan.synced, plan.when, plan.move)
    before = turns(survey)
    return [
        Shift(each, plan.when[id(each)], plan.reasons[id(each)])
        for each in plan.synced
        if plan.when[id(each)] != before[id(each)]
    ]


def _is_hook(resource: Resource) -> bool:
    return hook_phases(resource.annotations) is not None


class _Plan:
    def __init__(self, survey: Survey) -> None:
        self.when, self.needs = turns(survey), needs(survey)
        self.reasons: dict[int, str] = {}
        self.synced = [each for each in survey if id(each) in self.when]
        self._releases: dict[str, list[Resource]] = defaultdict(list)
        for each in self.synced:
            self._releases[release_of(each)].append(each)
        self._release_needs = in_order_of_needs(self._releases)
        self._named: dict[int, list[Need]] = defaultdict(list)
        for need in (each for each in self.needs if not each.guard):
            self._named[id(need.resource)].append(need)

    def move(self, resource: Resource, turn: Turn, reason: str) -> None:
        if turn != self.when[id(resource)]:
            self.when[id(resource)] = turn
            self.reasons.setdefault(id(resource), reason)

    def move_hooks(self) -> None:
        """An ordinary object never becomes a hook, so a hook that needs one has to come to it."""
        moving: dict[int, str] = {}
        early = [each for each in self.synced if self.when[id(each)].phase == _PRE]
        while newly := dict(self._hooks_that_cannot_stay(early, moving)):
            moving |= newly
        for members in self._releases.values():
            hooks = [each for each in members if id(each) in moving]
            weights = sorted({self.when[id(each)].wave for each in hooks}, reverse=True)
            first = min(self._waves(members), default=0)
            waves = {weight: first - rank for rank, weight in enumerate(weights, 1)}
            for each in hooks:
                self.move(each, Turn(_SYNC, waves[self.when[id(each)].wave]), moving[id(each)])

    def _hooks_that_cannot_stay(
        self, early: list[Resource], moving: dict[int, str]
    ) -> Iterable[tuple[int, str]]:
        first_moved: dict[str, int] = {}
        for each in (each for each in early if id(each) in moving):
            wave = self.when[id(each)].wave
            first_moved[release_of(each)] = min(wave, first_moved.get(release_of(each), wave))
        for hook in (each for each in early if id(each) not in moving):
            needed = (need.needed for need in self._named[id(hook)])
            wave = self.when[id(hook)].wave
            if late := next((n for n in needed if id(n) in moving or not _is_hook(n)), None):
                yield id(hook), f"it needs {late}, which PreSync does not apply"
            elif awaited := self._release_needs[release_of(hook)]:
                yield id(hook), f"its release needs {awaited[0]}"
            elif wave > first_moved.get(release_of(hook), wave):
                yield id(hook), "it runs after a hook that had to move"

    def order_releases(self) -> None:
        last_waves: dict[str, int] = {}
        for name, awaited in self._release_needs.items():
            members = self._releases[name]
            own = self._waves(members)
            ends = [(last_waves[other], other) for other in awaited if other in last_waves]
            if own and ends and (distance := max(ends)[0] + 1 - min(own)) > 0:
                for each in (each for each in members if self.when[id(each)].phase == _SYNC):
                    turn = Turn(_SYNC, self.when[id(each)].wave + distance)
                    self.move(each, turn, f"its release needs {max(ends)[1]}")
            # A release without a wave of its own passes on what it waits for.
            if waves := self._waves(members) | {wave for wave, _ in ends}:
                last_waves[name] = max(waves)

    def pull_forward(self) -> None:
        for need in self.needs:
            own, theirs = self.when[id(need.resource)], self.when[id(need.needed)]
            guard = self.when.get(id(need.guard))
            if guard and theirs.phase > own.phase and not need.is_met(own, theirs, guard):
                # It follows the guard by a wave, since it has to find the guard there.
                turn = Turn(own.phase, guard.wave + 1 if guard.phase == own.phase else own.wave)
                if _is_hook(need.needed):
                    self.move(need.needed, turn, f"{need.resource} waits for it")
                else:
                    reason = f"it waits for {need.needed}, which {need.reason}"
                    self.move(need.resource, theirs, reason)
        waiting = deque(sorted(self.synced, key=lambda each: self.when[id(each)]))
        while waiting:
            for need in self._named[id(waiting.popleft())]:
                if (own := self.when[id(need.resource)]) < self.when[id(need.needed)]:
                    self.move(need.needed, own, f"{need.resource} needs it")
                    waiting.append(need.needed)

    def _waves(self, resources: list[Resource]) -> set[int]:
        return {turn.wave for each in resources if (turn := self.when[id(each)]).phase == _SYNC}
