"""Follows each object through a run of transforms."""

from manifest_fixups._model import Manifest, Resource


def pair_up(before: Manifest, after: Manifest) -> list[tuple[Resource | None, Resource | None]]:
    """Each object before and after `apply`: None for one that was added, or that has gone."""
    originals = {resource.key: resource for resource in before}
    stayed_or_came = [(originals.pop(resource.key, None), resource) for resource in after]
    return [*stayed_or_came, *((gone, None) for gone in originals.values())]
