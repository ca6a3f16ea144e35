"""The formats of `manifest-fixups diff`."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict

from manifest_fixups._data import pointer, pointer_steps
from manifest_fixups._formats.lines import changed_lines, for_display, harmless
from manifest_fixups._model import Manifest
from manifest_fixups._text import harmless_json, one_line
from manifest_fixups._yaml import write
from manifest_fixups.analysis._diff import FieldDiff, ObjectDiff
from manifest_fixups.kube._validate import IMMUTABLE_WORDS

# GitHub refuses a comment of more than 65,536 characters.
_MOST_CHARACTERS, _MOST_LINES, _WIDEST = 60_000, 60, 200
_SIGNS = {"added": "+", "changed": "~", "removed": "-"}


def _text(found: list[ObjectDiff]) -> Iterator[str]:
    for each in sorted(found, key=lambda each: not each.loses):
        sign = "!" if each.refusal or each.loses else _SIGNS[each.action]
        title = f"{sign} {_name(each)}: {_verdict(each)}"
        body = (f"    {line}" for field in each.fields for line in _lines(field))
        yield from for_display((title, *body), indent="    ")


def _markdown(found: list[ObjectDiff]) -> Iterator[str]:
    counts: Counter[str] = Counter(each.action for each in found)
    yield f"**{', '.join(f'{counts[action]} {action}' for action in _SIGNS)}**\n\n"
    # What does harm comes first, so that it is never the part that is cut.
    ranked = sorted(found, key=lambda each: (not each.loses, not (each.refusal or each.pruned)))
    listed = [f"- {_escaped(_name(each))}: {_escaped(_verdict(each))}\n" for each in ranked]
    room = _MOST_CHARACTERS
    for parts, what in (
        (listed, "objects"),
        ([_details(e) for e in ranked if e.fields], "details"),
    ):
        for number, part in enumerate(parts):
            if len(part) > room:
                yield f"\n{len(parts) - number} more {what} are left out; see `--format text`.\n"
                break
            room -= len(part)
            yield part


def _details(each: ObjectDiff) -> str:
    fields = sorted(each.fields, key=lambda field: not field.immutable)
    lines = [harmless(line)[:_WIDEST] for field in fields[:_MOST_LINES] for line in _lines(field)]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"... and more, in {len(fields)} fields in all"]
    body = "\n".join(lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    summary = f"<summary>{_escaped(_name(each))}</summary>"
    return f"\n<details>{summary}\n\n{fence}diff\n{body}\n{fence}\n\n</details>\n"


def _json(found: list[ObjectDiff]) -> Iterator[str]:
    entries = [{**asdict(each), "immutable": each.immutable} for each in found]
    yield harmless_json([{**entry.pop("identity"), **entry} for entry in entries])


def ignore_differences(found: list[ObjectDiff], new: Manifest) -> Iterator[str]:
    entries = [
        {key: value for key, value in asdict(each.identity).items() if value}
        | {"jsonPointers": list(dict.fromkeys(_pointers(each, new)))}
        for each in found
        if each.fields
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


def _name(each: ObjectDiff) -> str:
    identity = each.identity
    place = f" in {identity.namespace}" if identity.namespace else ""
    return one_line(f"{identity.kind}/{identity.name}{place}")


def _verdict(each: ObjectDiff) -> str:
    if each.refusal and each.refusal.endswith(IMMUTABLE_WORDS):
        is_shown = any(field.immutable for field in each.fields)
        words = "changed in an immutable field, which the server refuses"
        words += "" if is_shown else f": {each.refusal}"
    elif each.refusal:
        words = f"changed, and the update is refused: {each.refusal}"
    elif each.made_anew:
        words = "changed, and made anew" if each.fields else "becomes a hook, and is made anew"
    elif each.action == "removed":
        words = "removed, and so pruned" if each.pruned else "removed, but not pruned"
    else:
        words = each.action
    loss = f", and {each.loses} is deleted with it" if each.loses else ""
    return one_line("; ".join((words + loss, *each.remarks)))


def _lines(field: FieldDiff) -> list[str]:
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


def _escaped(text: str) -> str:
    """Entities mean the same in Markdown and in HTML, and no mention or link can come of them."""
    return re.sub(r"[^A-Za-z0-9 /.,;-]", lambda found: f"&#{ord(found[0])};", text)


FORMATS: dict[str, Callable[[list[ObjectDiff]], Iterator[str]]] = {
    "text": _text,
    "markdown": _markdown,
    "json": _json,
}
