"""The record of what each transform changed, and why."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from manifest_fixups._errors import FixupWarning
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


@dataclass
class Journal:
    """What has been done to a manifest.

    Args:
        warnings: Those from reading it, and from each step.
        changes: Those of the steps that were explained.
        explained: The names of these steps, with or without a change.
        values: The YAML of the values that a helmfile gave its releases, to tell its secrets by.
        additions: How many objects have been added, which tells whether a step has added any.
        running: The name of the step that is running.
        notes: By each object's key, the reasons that this step has given. None if nobody asked.
        at_hand: The object that this step has read last.
    """

    warnings: list[FixupWarning] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    explained: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list, repr=False)
    additions: int = 0
    running: str | None = None
    notes: dict[int, list[str]] | None = None
    at_hand: Resource | None = None


def changes_of(
    transform: str, before: list[Resource], after: list[Resource], notes: dict[int, list[str]]
) -> Iterator[Change]:
    """Yield what a transform changed, given copies of the objects from `before` it ran."""

    def change(resource: Resource, action: Action, paths: tuple[str, ...] = ()) -> Change:
        reasons = tuple(notes.get(resource.key, ()))
        return Change(transform, action, str(resource), resource.namespace, paths, reasons)

    old, new = (
        {resource.key: resource for resource in before},
        {resource.key: resource for resource in after},
    )
    yield from (change(gone, "removed") for gone in before if gone.key not in new)
    for resource in after:
        if resource.key not in old:
            yield change(resource, "added")
        elif old[resource.key].text != resource.text:
            yield change(resource, "changed", _changed_paths(old[resource.key], resource))
        elif resource.key in notes:
            yield change(resource, "unchanged")
    if [key for key in old if key in new] != [key for key in new if key in old]:
        yield Change(transform, "reordered")


def _changed_paths(before: Resource, after: Resource) -> tuple[str, ...]:
    from manifest_fixups._data import differences

    return tuple(difference.path for difference in differences(before.read(), after.read()))
