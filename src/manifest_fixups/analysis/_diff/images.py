"""Finds the images that the change of an object replaces or brings in."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from manifest_fixups._data import JsonPath
from manifest_fixups.analysis._diff.fields import Delta
from manifest_fixups.kube._pods.images import ImageField, ImageName

# The former image and the new one. Either is None where the other has no counterpart.
ImageChange: TypeAlias = tuple[str | None, str | None]


def image_changes(
    delta: Delta, old: Sequence[ImageField], new: Sequence[ImageField]
) -> list[ImageChange]:
    """Return what one changed field does to the images, given all those of its object."""
    # A removed item has the index of the item that takes its place, and the other way round.
    former = [] if delta.old is None else _below(delta.old_path, old)
    later = [] if delta.new is None else _below(delta.path, new)
    if former and later and isinstance(delta.new, str):
        return [(former[0], later[0])] if former != later else []
    had, has = ({field.image for field in fields} for fields in (old, new))
    removed = [(image, None) for image in former if image not in has]
    return [*removed, *((None, image) for image in later if image not in had)]


def _below(path: JsonPath, fields: Iterable[ImageField]) -> list[str]:
    return [field.image for field in fields if field.path[: len(path)] == path]


def joined(changes: Iterable[ImageChange]) -> list[ImageChange]:
    """Return the changes of several fields as those of their object.

    A container that gets another name is removed in one field and added in another. So two
    versions of one image are a pair, wherever they are.
    """
    changes = list(dict.fromkeys(changes))
    pairs = [change for change in changes if all(change)]
    in_pairs = {image for pair in pairs for image in pair}
    removed = defaultdict(list)
    for old, new in changes:
        if old and not new and old not in in_pairs:
            removed[ImageName.parse(old).name].append(old)
    for old, new in changes:
        if new and not old and new not in in_pairs:
            versions = removed[ImageName.parse(new).name]
            pairs.append((versions.pop(0) if versions else None, new))
    return [*pairs, *((image, None) for versions in removed.values() for image in versions)]
