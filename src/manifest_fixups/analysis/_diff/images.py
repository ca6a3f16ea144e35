"""Finds the images that the change of an object replaces or brings in."""

from collections.abc import Iterable
from typing import TypeAlias

from manifest_fixups._data import JsonPath
from manifest_fixups.kube._pods.images import ImageField, ImageName

# The former image and the new one. Either is None where the other has no counterpart.
ImageChange: TypeAlias = tuple[str | None, str | None]


def images_below(path: JsonPath, fields: Iterable[ImageField]) -> list[str]:
    """Return the images of the `fields` that are at or below a `path`."""
    return [field.image for field in fields if field.path[: len(path)] == path]


def paired(old: Iterable[str], new: Iterable[str]) -> list[ImageChange]:
    """Return the images that only one side has, in pairs where one replaces another."""
    old, new = dict.fromkeys(old), dict.fromkeys(new)
    removed = [image for image in old if image not in new]
    added = [image for image in new if image not in old]
    if len(removed) == len(added) == 1:
        return [(removed[0], added[0])]
    changes: list[ImageChange] = []
    for image in added:
        name = ImageName.parse(image).name
        former = next((other for other in removed if ImageName.parse(other).name == name), None)
        if former:
            removed.remove(former)
        changes.append((former, image))
    return [*changes, *((image, None) for image in removed)]


def joined(changes: Iterable[ImageChange]) -> list[ImageChange]:
    """Return the changes of several fields as those of their object.

    A container that gets another name is removed in one field and added in another.
    """
    changes = list(dict.fromkeys(changes))
    removed = (old for old, new in changes if old and not new)
    added = (new for old, new in changes if new and not old)
    return [*filter(all, changes), *paired(removed, added)]
