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

_VERSION_LABELS = ("helm.sh/chart", "chart", "app.kubernetes.io/version", "version", "appVersion")
_CHECKSUM = re.compile(r"(?i)checksum|(?<![a-z])(hash|sha\d*)(?![a-z])")
_CONTAINER = re.compile(r"(?<=ontainers\[name=)[^]]*")


def name_of(each: ObjectDiff) -> str:
    identity = each.identity
    place = f" in {identity.namespace}" if identity.namespace else ""
    return one_line(f"{identity.kind}/{identity.name}{place}")


def verdict_of(each: ObjectDiff) -> str:
    if each.refusal and each.refusal.endswith(IMMUTABLE_WORDS):
        is_shown = any(field.immutable for field in each.fields)
        words = "changed in an immutable field, which the server refuses"
        words += "" if is_shown else f": {each.refusal}"
    elif each.refusal and each.action == "added":
        words = f"added, and refused: {each.refusal}"
    elif each.refusal:
        words = f"changed, and the update is refused: {each.refusal}"
    elif each.made_anew:
        words = "changed, and made anew" if each.fields else "becomes a hook, and is made anew"
    elif each.renamed_from:
        fate = "is pruned" if each.pruned else "stays"
        words = f"renamed from {each.renamed_from}, which {fate}"
    elif each.action == "removed":
        words = "removed, and so pruned" if each.pruned else "removed, but not pruned"
    else:
        words = each.action
    loss = f", and {each.loses} is deleted with it" if each.loses else ""
    return one_line("; ".join((words + loss, *each.remarks)))


def field_lines(field: FieldDiff) -> list[str]:
    key = pointer_steps(field.path)[-1]
    # An item is shown as an item of its list, and not under a key that it does not have.
    is_item = key.isdigit() and field.label.endswith("]")
    old, new = (
        ""
        if each is None
        else write({"item": [each]}).partition("\n")[2]
        if is_item
        else write({key: each})
        for each in (field.old, field.new)
    )
    lines = changed_lines(old, new)[3:]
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
    """`app` is empty where there is only one stream."""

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
        entry = entries.setdefault(key, Entry([], verdict, lines))
        entry.objects.append(each)
        if lines != own[entry.objects[0]]:
            entry.lines = _in_general(lines, each)
    for sharing in by_field.values():
        entry = entries.setdefault(tuple(sharing), Entry(list(sharing), "changed"))
        (first, lines), *_ = sharing.items()
        are_equal = all(each == lines for each in sharing.values())
        entry.lines += lines if are_equal else _in_general(lines, first)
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
    # Services and meshes select pods by the plain label `version`.
    if above[-1] == "labels" and key in _VERSION_LABELS and not (restart and key == "version"):
        return f"{key}: {changed.old} to {changed.new}{restart}"
    return f"checksums{restart}" if above[-1] == "annotations" and _CHECKSUM.search(key) else None


def _likeness(lines: list[str], change: Change) -> str:
    return "\n".join(_in_general(lines, change))


def _in_general(lines: list[str], change: Change) -> list[str]:
    """With words in place of the names of the object, its app and its container."""
    names = {change.app: "<its app>", change.diff.identity.name: "<its name>"}
    # A name in a value may be the very thing that has changed, unless the value is new.
    is_new = not any(each[:1] == "-" for each in lines)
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
        not (entry.does_harm and first.loses),
        not entry.does_harm,
        not is_destructive,
        entry.verdict == "added",
    )
