"""What is applied when, and what needs what. `check` and the sync plan both read this."""

from collections.abc import Iterator

from manifest_fixups import kube
from manifest_fixups.analysis._survey import Survey
from manifest_fixups.analysis._sync.guarded import webhook_needs
from manifest_fixups.analysis._sync.named_needs import Need, named_needs


def turns(survey: Survey) -> dict[int, kube.Turn]:
    """The turn of each object in the `survey` that a sync applies, by the object's `id()`."""
    return {id(each): turn for each in survey if (turn := kube.turn(each.annotations))}


def needs(survey: Survey) -> list[Need]:
    """What the objects in the `survey` need of each other, once for each pair."""
    when = turns(survey)
    named = list(named_needs(survey, when))
    guarded = webhook_needs(survey, [each for each in survey if id(each) in when], named)
    every = {(id(n.resource), id(n.needed), id(n.guard)): n for n in (*named, *guarded)}
    return list(every.values())


def unmet_needs(survey: Survey) -> Iterator[Need]:
    """The `needs` in the `survey` that come too late, so that a first sync fails or hangs."""
    when = turns(survey)
    for need in needs(survey):
        if not need.is_met(
            when[id(need.resource)], when[id(need.needed)], when.get(id(need.guard))
        ):
            yield need
