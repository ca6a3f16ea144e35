"""Words and lines for what a sync does to one object."""

from manifest_fixups._data import pointer_steps
from manifest_fixups._formats.lines import changed_lines
from manifest_fixups._text import one_line
from manifest_fixups._yaml.verified import write
from manifest_fixups.analysis._diff.objects import FieldDiff, ObjectDiff
from manifest_fixups.kube._validate.updates import IMMUTABLE_WORDS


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
