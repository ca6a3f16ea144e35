"""Arranges the changes of a sync for a reviewer: each once, and what matters first."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from manifest_fixups._data import pointer_steps
from manifest_fixups._formats.object_words import body_lines, field_lines, name_of, verdict_of
from manifest_fixups.analysis._diff import FieldDiff, ObjectDiff

_VERSION_LABELS = ("helm.sh/chart", "chart", "app.kubernetes.io/version", "version", "appVersion")
_CHECKSUM = re.compile(r"(?i)checksum|(?<![a-z])(hash|sha\d*)(?![a-z])")
_CONTAINER = re.compile(r"(?<=ontainers\[name=)[^]]*")


@dataclass(frozen=True, eq=False)
class Change:
    """`app` is empty where there is only one stream."""

    app: str
    diff: ObjectDiff

    @property
    def name(self) -> str:
        return name_of(self.diff) + (f" of {self.app}" if self.app else "")


@dataclass
class Entry:
    """The `verdict` and the `lines` that these `objects` share, each but for its own name."""

    objects: list[Change]
    verdict: str
    lines: list[str] = field(default_factory=list)

    @property
    def first(self) -> ObjectDiff:
        return self.objects[0].diff

    @property
    def does_harm(self) -> bool:
        return bool(self.first.loses or self.first.refusal) and self.verdict != "changed"


class Folded(NamedTuple):
    """`entries` are in the order of their weight. `routine` has version labels and checksums."""

    entries: list[Entry]
    routine: list[str]


def fold(changes: Sequence[Change]) -> Folded:
    changes = list(_with_renames_joined(changes))
    by_field: dict[str, dict[Change, list[str]]] = defaultdict(dict)
    routine: dict[str, set[Change]] = defaultdict(set)
    own: dict[Change, list[str]] = {}
    for each in changes:
        verdict = verdict_of(each.diff)
        # Whoever has more to hear than "changed" sees all of the object's changes in one place.
        if verdict != "changed":
            own[each] = body_lines(each.diff) if verdict == "added" else []
        for changed in each.diff.fields:
            if words := _as_routine(changed):
                routine[words].add(each)
            elif each in own:
                own[each] += field_lines(changed)
            else:
                lines = field_lines(changed)
                by_field[_likeness(lines, each)].setdefault(each, []).extend(lines)
    entries: dict[object, Entry] = {}
    for each, lines in own.items():
        verdict = verdict_of(each.diff)
        key = (each.diff.identity.kind, verdict, _likeness(lines, each))
        entries.setdefault(key, Entry([], verdict, lines)).objects.append(each)
    for sharing in by_field.values():
        entry = entries.setdefault(tuple(sharing), Entry(list(sharing), "changed"))
        entry.lines += _as_shared(list(sharing.values()))
    counted = [f"{words}, in {count_of(len(who), 'object')}" for words, who in routine.items()]
    return Folded(sorted(entries.values(), key=_weight), counted)


def count_of(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _with_renames_joined(changes: Sequence[Change]) -> Iterator[Change]:
    """The new object speaks for the one whose place it takes."""
    gone = {(e.app, e.diff.identity): e.diff for e in changes if e.diff.action == "removed"}
    joined = {}
    for each in (each for each in changes if each.diff.renamed_from):
        old = gone.pop((each.app, each.diff.identity.replace(name=each.diff.renamed_from)), None)
        if old:
            joined[each] = replace(
                each.diff, pruned=old.pruned, loses=old.loses, remarks=old.remarks
            )
    for each in changes:
        if each.diff.action != "removed" or (each.app, each.diff.identity) in gone:
            yield Change(each.app, joined.get(each, each.diff))


def _as_routine(changed: FieldDiff) -> str | None:
    """Words for a field that every release of a chart changes."""
    *above, key = pointer_steps(changed.path)
    are_texts = isinstance(changed.old, str) and isinstance(changed.new, str)
    if changed.immutable or not are_texts or above[-2:-1] != ["metadata"]:
        return None
    restart = (
        " (pods restart)" if above[-3:-2] == ["template"] and "jobTemplate" not in above else ""
    )
    if above[-1] == "labels" and key in _VERSION_LABELS:
        return f"{key}: {changed.old} to {changed.new}{restart}"
    return f"checksums{restart}" if above[-1] == "annotations" and _CHECKSUM.search(key) else None


def _likeness(lines: list[str], change: Change) -> str:
    """Equal for changes that differ only in the names of their object, app and container."""
    text = "\n".join(_CONTAINER.sub("", each) if each[:1] == "@" else each for each in lines)
    # An object's name in a value may be the very thing that has changed, unless it is all new.
    if not any(each[:1] == "-" for each in lines):
        for name in filter(None, (change.diff.identity.name, change.app)):
            text = re.sub(rf"(?m)(?<=: ){re.escape(name)}$", "\0", text)
    return text


def _as_shared(versions: list[list[str]]) -> list[str]:
    """Where the containers' names differ, a star stands for them."""
    if all(each[0] == versions[0][0] for each in versions):
        return versions[0]
    return [_CONTAINER.sub("*", each) if each[:1] == "@" else each for each in versions[0]]


def _weight(entry: Entry) -> tuple[bool, ...]:
    first, is_plain = entry.first, entry.verdict == "changed"
    is_destructive = not is_plain and (first.pruned or first.made_anew)
    return (
        not (entry.does_harm and first.loses),
        not entry.does_harm,
        not is_destructive,
        entry.verdict == "added",
    )
