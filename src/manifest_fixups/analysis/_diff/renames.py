"""Tells which new object takes the place of which one that has gone."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping

from manifest_fixups._data import strings_in
from manifest_fixups._model import Identity, Resource

# This is kustomize's hash, or any last part with a digit, such as a version or a checksum.
_SUFFIX = re.compile(r"-(?:[bcdfghkmt]{10}|(?=[a-z]*\d)[a-z0-9.]+)(?:-\d+)*$")


def renames(
    gone: Mapping[Identity, Resource], added: Mapping[Identity, Resource]
) -> dict[Identity, Identity]:
    """The old identity for each new one. Only a pair that has no rival counts."""
    found: dict[Identity, Identity] = {}
    sorts = {each.replace(name="") for each in gone} & {each.replace(name="") for each in added}
    likenesses: tuple[Callable[[Resource], Hashable], ...] = (_stem, _content, lambda _: None)
    for likeness in likenesses:
        groups: dict[Hashable, tuple[list[Identity], list[Identity]]] = defaultdict(
            lambda: ([], [])
        )
        taken = {*found, *found.values()} | (gone.keys() & added.keys())
        for side, objects in enumerate((gone, added)):
            for identity, resource in objects.items():
                if identity not in taken and (sort := identity.replace(name="")) in sorts:
                    groups[sort, likeness(resource)][side].append(identity)
        for old, new in (each for each in groups.values() if len(each[0]) == len(each[1]) == 1):
            if likeness is _stem or _are_alike(gone[old[0]], added[new[0]]):
                found[new[0]] = old[0]
    return found


def _stem(resource: Resource) -> str:
    return _SUFFIX.sub("", resource.name)


def _content(resource: Resource) -> frozenset[str]:
    """Its texts outside its metadata, where its own name does not count."""
    body = resource.read()
    own = {key: body[key] for key in body.keys() - {"apiVersion", "kind", "metadata"}}
    return frozenset(
        f"{path}{'' if text.startswith(resource.name) else text}" for path, text in strings_in(own)
    )


def _are_alike(old: Resource, new: Resource) -> bool:
    was, now = _content(old), _content(new)
    return bool(was) and len(was & now) >= 0.7 * len(was | now)
