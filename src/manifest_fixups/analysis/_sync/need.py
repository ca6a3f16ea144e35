"""What one object needs of another."""

from dataclasses import dataclass
from typing import TypeVar

from manifest_fixups import kube
from manifest_fixups._model import Resource

_When = TypeVar("_When", kube.Turn, tuple[kube.Turn, int])


@dataclass(frozen=True)
class Need:
    """What one object needs of another, before it can be applied or become healthy.

    Args:
        resource: The object that has the need.
        needed: It has to be applied no later than `resource`.
        reason: Words that complete "needs X, which".
        guard: A webhook configuration. Once that is in force, `needed` has to be healthy first.
        is_certain: False where `resource` may get by without it, as a pod may without its roles.
        follows: `resource` is there for `needed`, as an autoscaler is for its target. So the plan
            delays `resource`, and does not bring `needed` forward.
        is_for_the_plan: False where a move could do harm, so that the author has to choose.
    """

    resource: Resource
    needed: Resource
    reason: str
    guard: Resource | None = None
    is_certain: bool = True
    follows: bool = False
    is_for_the_plan: bool = True

    def is_met(self, own: _When, needed: _When, guard: _When | None) -> bool:
        """Whether all is well if the three have the turns `own`, `needed` and `guard`."""
        if guard is None:
            return needed <= own
        return own < guard or needed < own
