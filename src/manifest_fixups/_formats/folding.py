"""Arranges the changes of a sync for a reviewer: each once, and the gravest first."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from manifest_fixups._data import pointer_steps
from manifest_fixups._formats.lines import changed_lines
from manifest_fixups._text import one_line
from manifest_fixups._yaml.verified import write
from manifest_fixups.analysis._diff.objects import FieldDiff, ObjectDiff
from manifest_fixups.kube._validate.updates import IMMUTABLE_WORDS

ROUTINE = "Version labels and checksums"
_VERSION_LABELS = ("helm.sh/chart", "chart", "app.kubernetes.io/version", "version", "appVersion")
_CHECKSUM = re.compile(r"(?i)checksum|(?<![a-z])(hash|sha\d*)(?![a-z])")
_CONTAINER = re.compile(r"(?<=ontainers\[name=)[^]]*")


def name_of(change: ObjectDiff) -> str:
    identity = change.identity
    place = f" in {identity.namespace}" if identity.namespace else ""
    return one_line(f"{identity.kind}/{identity.name}{place}")


def action_of(change: ObjectDiff) -> str:
    """Return a change's action as a reviewer counts it, for whom a renamed object has changed."""
    return "changed" if change.renamed_from else change.action


def verdict_of(change: ObjectDiff) -> str:
    if change.refusal and change.refusal.endswith(IMMUTABLE_WORDS):
        is_shown = any(field.immutable for field in change.fields)
        words = "changed in an immutable field, which the server refuses"
        words += "" if is_shown else f": {change.refusal}"
    elif change.refusal and change.action == "added":
        words = f"added, and refused: {change.refusal}"
    elif change.refusal:
        words = f"changed, and the update is refused: {change.refusal}"
    elif change.made_anew and not change.fields:
        words = "is recreated" if change.remarks else "becomes a hook, and is recreated"
    elif change.made_anew:
        words = "changed, and recreated"
    elif change.renamed_from:
        fate = "is pruned" if change.pruned else "stays"
        words = f"renamed from {change.renamed_from}, which {fate}"
    elif change.action == "removed":
        words = "removed, and so pruned" if change.pruned else "removed, but not pruned"
    else:
        words = change.action
    loss = f", and {change.loses} is deleted with it" if change.loses else ""
    return one_line("; ".join((words + loss, *change.remarks)))


def field_lines(field: FieldDiff, context: int = 3) -> list[str]:
    """Return a field's label and its diff, with this many unchanged lines around each change."""
    key = pointer_steps(field.path)[-1]
    # An item is shown as an item of its list, and not under a key that it does not have.
    is_item = key.isdigit() and field.label.endswith("]")
    old, new = (
        ""
        if value is None
        else write({"item": [value]}).partition("\n")[2]
        if is_item
        else write({key: value})
        for value in (field.old, field.new)
    )
    lines = changed_lines(old, new, context=context)[3:]
    # A mask can hide the whole difference.
    shown = [f"{line[0]} {line[1:]}" if line[0] != "@" else "  ..." for line in lines] or [
        "  (masked)"
    ]
    mark = " (immutable)" if field.immutable else ""
    return [f"@ {field.label}{mark}", *shown]


def body_lines(added: ObjectDiff) -> list[str]:
    return [f"+ {line}" for line in write(added.body or {}).split("\n")[:-1]]


@dataclass(frozen=True, eq=False)
class Change:
    """One object's change in an `app`, which is empty where there is only one stream."""

    app: str
    diff: ObjectDiff

    @property
    def name(self) -> str:
        return name_of(self.diff) + (f" (app {self.app})" if self.app else "")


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
        return bool(self.first.loses or self.first.refusal)


class Folded(NamedTuple):
    """The `changes` as `entries`, the gravest first, and a summary of the `routine` ones."""

    changes: list[Change]
    entries: list[Entry]
    routine: list[str]


def fold(changes: Sequence[Change]) -> Folded:
    changes = list(_with_renames_joined(changes))
    by_field: dict[str, dict[Change, list[str]]] = defaultdict(dict)
    routine: dict[str, set[Change]] = defaultdict(set)
    own: dict[Change, list[str]] = {}
    for change in changes:
        verdict = verdict_of(change.diff)
        # Whoever has more to hear than "changed" sees all of the object's changes in one place.
        if verdict != "changed":
            own[change] = body_lines(change.diff) if verdict == "added" else []
        for changed in change.diff.fields:
            if words := _as_routine(changed):
                routine[words].add(change)
            elif change in own:
                own[change] += field_lines(changed)
            else:
                lines = field_lines(changed)
                by_field[_likeness(lines, change)].setdefault(change, []).extend(lines)
    entries: dict[object, Entry] = {}
    for shown, lines in own.items():
        verdict = verdict_of(shown.diff)
        key = (shown.diff.identity.kind, verdict, _likeness(lines, shown))
        entry = entries.setdefault(key, Entry([], verdict, lines))
        entry.objects.append(shown)
        if lines != own[entry.objects[0]]:
            entry.lines = _in_general(lines, shown)
    for sharing in by_field.values():
        entry = entries.setdefault(tuple(sharing), Entry(list(sharing), "changed"))
        (first, lines), *_ = sharing.items()
        are_equal = all(earlier == lines for earlier in sharing.values())
        entry.lines += lines if are_equal else _in_general(lines, first)
    counted = [f"{words}, in {count_of(len(who), 'object')}" for words, who in routine.items()]
    return Folded(changes, sorted(entries.values(), key=_weight), counted)


def count_of(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _with_renames_joined(changes: Sequence[Change]) -> Iterator[Change]:
    """Yield the changes, with each rename as one change and not a removal and an addition."""
    gone = {
        (change.app, change.diff.identity): change.diff
        for change in changes
        if change.diff.action == "removed"
    }
    joined = {}
    for entry in (change for change in changes if change.diff.renamed_from):
        old = gone.pop((entry.app, entry.diff.identity.replace(name=entry.diff.renamed_from)), None)
        if old:
            joined[entry] = replace(
                entry.diff, pruned=old.pruned, loses=old.loses, remarks=old.remarks
            )
    for entry in changes:
        if entry.diff.action != "removed" or (entry.app, entry.diff.identity) in gone:
            yield Change(entry.app, joined.get(entry, entry.diff))


def _as_routine(changed: FieldDiff) -> str | None:
    """Return a summary if the field is one that every release of a chart changes."""
    *above, key = pointer_steps(changed.path)
    are_texts = isinstance(changed.old, str) and isinstance(changed.new, str)
    if changed.immutable or not are_texts or above[-2:-1] != ["metadata"]:
        return None
    restart = (
        " (pods restart)" if above[-3:-2] == ["template"] and "jobTemplate" not in above else ""
    )
    # Services and meshes select pods by the plain label `version`.
    if above[-1] == "labels" and key in _VERSION_LABELS and not (restart and key == "version"):
        return f"{key}: {changed.old} to {changed.new}{restart}"
    return f"checksums{restart}" if above[-1] == "annotations" and _CHECKSUM.search(key) else None


def _likeness(lines: list[str], change: Change) -> str:
    return "\n".join(_in_general(lines, change))


def _in_general(lines: list[str], change: Change) -> list[str]:
    """Return the lines with placeholders for the names of the object, app and container."""
    names = {change.app: "<its app>", change.diff.identity.name: "<its name>"}
    # A name in a value may be the very thing that has changed, unless the value is new.
    is_new = not any(line[:1] == "-" for line in lines)
    general = []
    for line in lines:
        key, colon, value = line.rpartition(": ")
        if line[:1] == "@":
            line = _CONTAINER.sub("*", line)
        elif is_new and colon and value and value in names:
            line = f"{key}: {names[value]}"
        general.append(line)
    return general


def _weight(entry: Entry) -> tuple[bool, ...]:
    first, is_plain = entry.first, entry.verdict == "changed"
    is_destructive = not is_plain and (first.pruned or first.made_anew)
    return (
        not first.loses,
        not entry.does_harm,
        not is_destructive,
        entry.verdict == "added",
    )
