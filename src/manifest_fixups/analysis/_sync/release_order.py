"""Puts a helmfile's releases in the order of their `needs`."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from manifest_fixups._errors import TransformError
from manifest_fixups._model import Resource


def release_of(resource: Resource) -> str:
    """Spelt as in `Origin.needs`. Objects of no release count as one release."""
    return f"{resource.origin.release_namespace or ''}/{resource.origin.release or ''}"


def in_order_of_needs(releases: Mapping[str, Sequence[Resource]]) -> dict[str, list[str]]:
    """What each release needs among the others. A release comes after all that it needs."""
    needs = {
        name: [each for each in members[0].origin.needs if each in releases]
        for name, members in releases.items()
    }
    try:
        return {name: needs[name] for name in TopologicalSorter(needs).static_order()}
    except CycleError as error:
        cycle = " needs ".join(reversed(error.args[1]))
        raise TransformError(f"the releases' needs are a cycle: {cycle}; remove one") from None
