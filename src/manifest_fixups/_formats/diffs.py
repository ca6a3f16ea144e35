"""The formats of `manifest-fixups diff`, which a review uses too."""

from collections.abc import Callable, Iterator
from dataclasses import asdict

from manifest_fixups._data import JsonObject, pointer, pointer_steps
from manifest_fixups._formats.comment import comment
from manifest_fixups._formats.folding import ROUTINE, Folded, action_of, count_of
from manifest_fixups._formats.lines import INDENT, harmless
from manifest_fixups._formats.page.writing import page
from manifest_fixups._formats.sync_report import SyncReport
from manifest_fixups._model import Manifest
from manifest_fixups._text import harmless_json
from manifest_fixups._yaml.verified import write
from manifest_fixups.analysis._diff.objects import ObjectDiff

SIGNS = {"added": "+", "changed": "~", "removed": "-"}


def folded_as_text(folded: Folded) -> Iterator[str]:
    lines = []
    for entry in folded.entries:
        sign = "!" if entry.does_harm else SIGNS[action_of(entry.first)]
        lines += [f"{sign} {change.name}: {entry.verdict}" for change in entry.objects]
        if len(entry.objects) > 1 and entry.lines:
            lines.append(f"  the same in these {count_of(len(entry.objects), 'object')}:")
        lines += [INDENT + line for line in entry.lines]
    if folded.routine:
        lines += [f"~ {ROUTINE}:", *(INDENT + summary for summary in folded.routine)]
    return (f"{harmless(line)}\n" for line in lines)


def as_data(change: ObjectDiff) -> JsonObject:
    entry = {**asdict(change), "immutable": change.immutable, "images": change.images}
    for field in entry["fields"]:
        del field["_images"]
    return {**entry.pop("identity"), **entry}


def _json(report: SyncReport) -> Iterator[str]:
    yield harmless_json([as_data(change) for app in report.review.apps for change in app.changes])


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


DIFF_FORMATS: dict[str, Callable[[SyncReport], Iterator[str]]] = {
    "text": lambda report: folded_as_text(report.changes),
    "markdown": comment,
    "json": _json,
    "html": page,
}
