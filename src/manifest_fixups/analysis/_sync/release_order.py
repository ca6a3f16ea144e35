"""Puts a helmfile's releases in the order of their `needs`."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter

from manifest_fixups._errors import TransformError
from manifest_fixups._model import Resource


def release_of(resource: Resource) -> str:
    """Spelt as in `Origin.needs`. Objects of no release count as one release."""
    return f"{resource.origin.release_namespace or ''}/{resource.origin.release or ''}"


def in_order_of_needs(releases: Mapping[str, Resource]) -> dict[str, list[str]]:
    """What each release needs among the others. A release comes after all that it needs.

    Args:
        releases: For each release, any one of its objects.
    """
    needs = {
        name: [each for each in member.origin.needs if each in releases]
        for name, member in releases.items()
    }
    try:
        return {name: needs[name] for name in TopologicalSorter(needs).static_order()}
    except CycleError as error:
        cycle = " needs ".join(reversed(error.args[1]))
        raise TransformError(f"the releases' needs are a cycle: {cycle}; remove one") from None
