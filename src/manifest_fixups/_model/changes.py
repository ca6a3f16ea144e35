"""The record of what each transform changed, and why."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from manifest_fixups._model.resource import Resource
from manifest_fixups._replaceable import Replaceable
from manifest_fixups._text import one_line

Action: TypeAlias = Literal["added", "changed", "removed", "unchanged", "reordered"]


@dataclass(frozen=True)
class Change(Replaceable):
    """The `action` that one `transform` took on one `resource` in a `namespace`.

    It has the `paths` that changed, never their values, and the `reasons` that the transform gave.
    """

    transform: str
    action: Action  # "unchanged" means that there is only a reason.
    resource: str | None = None  # Kind/name; None for a reordering
    namespace: str | None = None
    paths: tuple[str, ...] = ()  # JSON Pointers
    reasons: tuple[str, ...] = ()  # from Manifest.note

    def __str__(self) -> str:
        what = "; ".join(self.reasons) or " ".join([self.action, ", ".join(self.paths)]).strip()
        return one_line(f"{self.resource}: {what}" if self.resource else what)


def changes_of(
    transform: str,
    before: list[tuple[Resource, Resource]],
    after: list[Resource],
    notes: dict[int, list[str]],
) -> Iterator[Change]:
    """`before` pairs each resource with a copy that was made ahead of the transform."""

    def change(resource: Resource, action: Action, paths: tuple[str, ...] = ()) -> Change:
        reasons = tuple(notes.get(id(resource), ()))
        return Change(transform, action, str(resource), resource.namespace, paths, reasons)

    copies = {id(resource): copy for resource, copy in before}
    remaining = {id(resource) for resource in after}
    yield from (change(gone, "removed") for gone, _ in before if id(gone) not in remaining)
    for resource in after:
        if (copy := copies.get(id(resource))) is None:
            yield change(resource, "added")
        elif copy.text != resource.text:
            yield change(resource, "changed", _changed_paths(copy, resource))
        elif id(resource) in notes:
            yield change(resource, "unchanged")
    if [i for i in copies if i in remaining] != [i for i in map(id, after) if i in copies]:
        yield Change(transform, "reordered")


def _changed_paths(before: Resource, after: Resource) -> tuple[str, ...]:
    from manifest_fixups._data import differences

    return tuple(difference.path for difference in differences(before.read(), after.read()))
