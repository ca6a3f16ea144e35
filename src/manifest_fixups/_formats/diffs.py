"""The formats of `manifest-fixups diff`."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict

from manifest_fixups._data import JsonObject, pointer, pointer_steps
from manifest_fixups._formats.comment import SIGNS, folded_as_markdown, folded_as_text
from manifest_fixups._formats.folding import Change, fold
from manifest_fixups._model import Manifest
from manifest_fixups._text import harmless_json
from manifest_fixups._yaml.verified import write
from manifest_fixups.analysis._diff.objects import ObjectDiff


def _text(found: list[ObjectDiff]) -> Iterator[str]:
    return folded_as_text(fold([Change("", each) for each in found]))


def _markdown(found: list[ObjectDiff]) -> Iterator[str]:
    counts = ", ".join(f"{count} {action}" for action, count in action_counts(found).items())
    return folded_as_markdown(fold([Change("", each) for each in found]), [f"**{counts}**\n\n"])


def action_counts(found: Sequence[ObjectDiff]) -> dict[str, int]:
    """A renamed object counts as one that has changed."""
    counts: Counter[str] = Counter("changed" if e.renamed_from else e.action for e in found)
    counts["removed"] -= sum(bool(each.renamed_from) for each in found)
    return {action: counts[action] for action in SIGNS}


def as_data(change: ObjectDiff) -> JsonObject:
    entry = {**asdict(change), "immutable": change.immutable}
    return {**entry.pop("identity"), **entry}


def _json(found: list[ObjectDiff]) -> Iterator[str]:
    yield harmless_json(list(map(as_data, found)))


def ignore_differences(found: list[ObjectDiff], new: Manifest) -> Iterator[str]:
    entries = [
        {key: value for key, value in asdict(each.identity).items() if value}
        | {"jsonPointers": list(dict.fromkeys(_pointers(each, new)))}
        for each in found
        if each.action == "changed"
    ]
    if entries:
        text = write({"ignoreDifferences": entries})
        # JSON is YAML too, and has escapes for what a CI runner would take for a command.
        yield harmless_json({"ignoreDifferences": entries}) if "##" in text else text


def _pointers(each: ObjectDiff, new: Manifest) -> Iterator[str]:
    """Argo CD compares a Secret's `data`, but keeps a live value by the field that is rendered."""
    is_secret = (each.identity.group, each.identity.kind) == ("", "Secret")
    secrets = new.select(group="", kind="Secret", name=each.identity.name) if is_secret else []
    for field in each.fields:
        yield field.path
        top, *rest = pointer_steps(field.path)
        if top == "data" and any(one.get("stringData", *rest) is not None for one in secrets):
            yield pointer(["stringData", *rest])


FORMATS: dict[str, Callable[[list[ObjectDiff]], Iterator[str]]] = {
    "text": _text,
    "markdown": _markdown,
    "json": _json,
}
