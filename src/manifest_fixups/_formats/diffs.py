"""The formats of `manifest-fixups diff`, which a review uses too."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from itertools import takewhile

from manifest_fixups._data import JsonObject, pointer, pointer_steps
from manifest_fixups._formats.folding import Change, Entry, Folded, count_of, fold
from manifest_fixups._formats.lines import for_display, harmless
from manifest_fixups._model import Manifest
from manifest_fixups._text import LONGEST_COMMENT, harmless_json, in_markdown, some_of
from manifest_fixups._yaml.verified import write
from manifest_fixups.analysis._diff.objects import ObjectDiff

SIGNS = {"added": "+", "changed": "~", "removed": "-"}
_WIDEST = 200
# An entry gets the first of these numbers of lines with which all entries fit.
_MOST_LINES = (60, 30, 12, 6)
_ROUTINE = "Version labels and checksums"


def folded_as_text(folded: Folded) -> Iterator[str]:
    for entry in folded.entries:
        first = entry.first
        sign = "!" if entry.does_harm else SIGNS["changed" if first.renamed_from else first.action]
        titles = [f"{sign} {change.name}: {entry.verdict}" for change in entry.objects]
        if len(titles) > 1 and entry.lines:
            titles.append(f"  the same in these {count_of(len(titles), 'object')}:")
        yield from for_display((*titles, *(f"    {line}" for line in entry.lines)), indent="    ")
    if folded.routine:
        yield from for_display(
            (f"~ {_ROUTINE}:", *(f"    {summary}" for summary in folded.routine))
        )


def folded_as_markdown(
    folded: Folded, start: Sequence[str], later: Sequence[str] = ()
) -> Iterator[str]:
    """Yield the changes as Markdown, with `start` first and `later` after the verdicts.

    If the comment is too long, it is cut from the end.
    """
    listed = [
        f"- {in_markdown(_subject(entry))}: {in_markdown(entry.verdict)}\n"
        for entry in folded.entries
        if entry.verdict not in ("changed", "added")
    ]
    room = LONGEST_COMMENT - sum(map(len, (*start, *listed, *later)))
    for most in _MOST_LINES:
        details = [_details(entry, most) for entry in folded.entries if entry.lines]
        if sum(map(len, details)) <= room:
            break
    routine = [f"\n{_ROUTINE}:\n\n"] if folded.routine else []
    routine += [f"- {in_markdown(summary[:_WIDEST])}\n" for summary in folded.routine]
    parts, room = [*start, *listed, *later, *details, *routine], LONGEST_COMMENT
    for number, part in enumerate(parts):
        if (room := room - len(part)) < 0:
            yield f"\n{len(parts) - number} more entries are left out; see `--format text`.\n"
            return
        yield part


def fenced(lines: Sequence[str], language: str = "") -> str:
    body = "\n".join(harmless(line)[:_WIDEST] for line in lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}{language}\n{body}\n{fence}\n"


def _subject(entry: Entry) -> str:
    objects, apps = entry.objects, {change.app for change in entry.objects}
    names = some_of([change.name for change in objects])
    if len(objects) == 1:
        return names
    return f"{len(objects)} objects{f' of {len(apps)} apps' if len(apps) > 1 else ''} - {names}"


def _details(entry: Entry, most: int) -> str:
    lines = list(_near_their_changes(entry.lines))
    if len(lines) > most:
        # What is unchanged goes before what has changed, and what the server refuses goes last.
        fields = re.split(r"(?m)^(?=@)", "\n".join(line for line in lines if line[:1] != " "))
        fields.sort(
            key=lambda block: (" (immutable)\n" not in block, block.count("\n") > most // 2)
        )
        lines = [line for field in fields for line in field.split("\n") if line]
    if len(lines) > most:
        lines[most:] = [f"... and {len(lines) - most} more lines"]
    title = _subject(entry) + (": added" if entry.verdict == "added" else "")
    summary = f"<summary>{in_markdown(title)}</summary>"
    return f"\n<details>{summary}\n\n{fenced(lines, 'diff')}\n</details>\n"


def _near_their_changes(lines: Sequence[str]) -> Iterator[str]:
    """Yield the lines, with the common start of two long ones cut so that the change shows."""
    for number, line in enumerate(lines):
        other = {"-": lines[number + 1 : number + 2], "+": lines[number - 1 : number]}.get(line[:1])
        alike = 0
        if len(line) > _WIDEST and other and {line[0], other[0][:1]} == {"-", "+"}:
            alike = len(list(takewhile(bool, map(str.__eq__, line[1:], other[0][1:]))))
        yield f"{line[0]} ...{line[alike - _WIDEST // 4 :]}" if alike > _WIDEST // 2 else line


def _text(found: list[ObjectDiff]) -> Iterator[str]:
    return folded_as_text(fold([Change("", change) for change in found]))


def _markdown(found: list[ObjectDiff]) -> Iterator[str]:
    counts = ", ".join(f"{count} {action}" for action, count in action_counts(found).items())
    return folded_as_markdown(fold([Change("", change) for change in found]), [f"**{counts}**\n\n"])


def action_counts(found: Sequence[ObjectDiff]) -> dict[str, int]:
    """Count the changes by their action. A renamed object counts as changed."""
    counts: Counter[str] = Counter(
        "changed" if change.renamed_from else change.action for change in found
    )
    counts["removed"] -= sum(bool(change.renamed_from) for change in found)
    return {action: counts[action] for action in SIGNS}


def as_data(change: ObjectDiff) -> JsonObject:
    entry = {**asdict(change), "immutable": change.immutable, "images": change.images}
    for field in entry["fields"]:
        del field["_images"]
    return {**entry.pop("identity"), **entry}


def _json(found: list[ObjectDiff]) -> Iterator[str]:
    yield harmless_json(list(map(as_data, found)))


def ignore_differences(found: list[ObjectDiff], new: Manifest) -> Iterator[str]:
    entries = [
        {key: value for key, value in asdict(change.identity).items() if value}
        | {"jsonPointers": list(dict.fromkeys(_pointers(change, new)))}
        for change in found
        if change.action == "changed"
    ]
    if entries:
        text = write({"ignoreDifferences": entries})
        # JSON is YAML too, and has escapes for what a CI runner would take for a command.
        yield harmless_json({"ignoreDifferences": entries}) if "##" in text else text


def _pointers(change: ObjectDiff, new: Manifest) -> Iterator[str]:
    """Yield the JSON Pointers under which Argo CD would ignore a change.

    Argo CD compares a Secret's `data`, but keeps a live value by the field that is rendered.
    """
    is_secret = (change.identity.group, change.identity.kind) == ("", "Secret")
    secrets = new.select(group="", kind="Secret", name=change.identity.name) if is_secret else []
    for field in change.fields:
        yield field.path
        top, *rest = pointer_steps(field.path)
        if top == "data" and any(one.get("stringData", *rest) is not None for one in secrets):
            yield pointer(["stringData", *rest])


FORMATS: dict[str, Callable[[list[ObjectDiff]], Iterator[str]]] = {
    "text": _text,
    "markdown": _markdown,
    "json": _json,
}
