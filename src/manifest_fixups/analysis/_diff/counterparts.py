"""Finds which object of one render is which of another."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import takewhile
from typing import NamedTuple

from manifest_fixups import kube
from manifest_fixups._data import strings_in
from manifest_fixups._model import Identity, Resource, Scopes
from manifest_fixups.analysis._objects import handling_of

Place = Callable[[Resource], str | None]
# This is kustomize's hash, or any last part with a digit, such as a version or a checksum.
_SUFFIX = re.compile(r"-(?:[bcdfghkmt]{10}|(?=[a-z]*\d)[a-z0-9.]+)(?:-\d+)*$")


class _Key(NamedTuple):
    """An identity, with what keeps a hook or a CRD of crds/ apart from its ordinary twin.

    So are objects with one `generateName`, by their `number`.
    """

    identity: Identity
    is_hook: bool
    is_in_crds_folder: bool
    number: int


def counterparts(
    old: Iterable[Resource],
    new: Iterable[Resource],
    applier: kube.Applier,
    places: tuple[Place, Place] | None,
) -> Iterator[tuple[Identity, Resource | None, Resource | None]]:
    """Yield each identity with its object before and after, where None is a side that lacks it."""
    old_place, new_place = places or (None, None)
    old, new = list(old), list(new)
    # A render that has lost Helm's comments does not tell crds/ from templates/.
    tells_folders = all(any(resource.origin.source for resource in side) for side in (old, new))
    before = _by_key(old, applier, old_place, tells_folders)
    after = _by_key(new, applier, new_place, tells_folders)
    for key in {**before, **after}:
        for was, now in _paired(before.get(key, []), after.get(key, [])):
            yield key.identity, was, now


def _by_key(
    resources: list[Resource], applier: kube.Applier, place: Place | None, tells_folders: bool
) -> dict[_Key, list[Resource]]:
    """Group objects by identity. Several can share one, such as hooks of different events.

    Of those in one file with the same events, the last wins, as it does in a sync.
    """
    # Only a namespace that is written can be a stray one, which the server ignores.
    scopes = Scopes().resolve([r for r in resources if r.namespace or r.group_kind == kube.CRD])
    found: dict[_Key, dict[object, Resource]] = {}
    counts: dict[Identity, int] = {}
    for resource in resources:
        identity, number = resource.identity, 0
        if place:
            identity = identity.replace(namespace=place(resource))
        elif resource.namespace and scopes[resource.group_kind].cluster:
            identity = identity.replace(namespace=None)
        if not resource.name:
            identity = identity.replace(name=str(resource.get("metadata", "generateName") or ""))
            number = counts[identity] = counts.get(identity, 0) + 1
        handling = handling_of(resource, applier)
        is_hook = handling.is_hook or (handling.left_alone and bool(resource.hooks))
        is_in_crds_folder = tells_folders and handling.is_applied_once and not is_hook
        key = _Key(identity, is_hook, is_in_crds_folder, number)
        found.setdefault(key, {})[resource.origin.file, frozenset(resource.hooks)] = resource
    return {key: list(twins.values()) for key, twins in found.items()}


def _paired(
    old: list[Resource], new: list[Resource]
) -> Iterator[tuple[Resource | None, Resource | None]]:
    lone_old, lone_new = dict(enumerate(old)), dict(enumerate(new))
    choices = [(i, j) for i in lone_old for j in lone_new]
    if len(choices) > 1:
        choices.sort(key=lambda pair: _likeness(old[pair[0]], new[pair[1]]), reverse=True)
    for i, j in choices:
        if i in lone_old and j in lone_new:
            yield lone_old.pop(i), lone_new.pop(j)
    yield from ((gone, None) for gone in lone_old.values())
    yield from ((None, added) for added in lone_new.values())


def _likeness(was: Resource, now: Resource) -> tuple[int, bool, bool]:
    """Return a sort key for how alike two objects of one identity are, by file and content."""
    parts = zip(
        *((resource.origin.file or "").split(os.sep)[::-1] for resource in (was, now)), strict=False
    )
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], parts)))
    return shared, set(was.hooks) == set(now.hooks), was.text == now.text


def renames(
    gone: Mapping[Identity, Resource], added: Mapping[Identity, Resource]
) -> dict[Identity, Identity]:
    """Return the old identity of each renamed object. Only an unambiguous pair counts."""
    found: dict[Identity, Identity] = {}
    sorts = {identity.replace(name="") for identity in gone} & {
        identity.replace(name="") for identity in added
    }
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
        for old, new in (group for group in groups.values() if len(group[0]) == len(group[1]) == 1):
            if likeness is _stem or _are_alike(gone[old[0]], added[new[0]]):
                found[new[0]] = old[0]
    return found


def _stem(resource: Resource) -> str:
    return _SUFFIX.sub("", resource.name)


def _content(resource: Resource) -> frozenset[str]:
    """Return an object's strings outside its metadata, without its own name."""
    body = resource.read()
    own = {key: body[key] for key in body.keys() - {"apiVersion", "kind", "metadata"}}
    return frozenset(
        f"{path}{'' if text.startswith(resource.name) else text}" for path, text in strings_in(own)
    )


def _are_alike(old: Resource, new: Resource) -> bool:
    was, now = _content(old), _content(new)
    return bool(was) and len(was & now) >= 0.7 * len(was | now)
