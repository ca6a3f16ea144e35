"""Arranges a report as a page shows it: environments, their apps, and the apps' objects."""

import hashlib
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from manifest_fixups._data import JsonObject, dig, pointer_steps
from manifest_fixups._formats.folding import (
    Change,
    action_of,
    body_lines,
    field_lines,
    name_of,
    verdict_of,
)
from manifest_fixups._formats.page.rows import Block, blocks_of
from manifest_fixups._formats.sync_report import SyncReport, columns_of
from manifest_fixups._gitops.review.result import AppReview
from manifest_fixups._yaml.layout import line_of
from manifest_fixups.analysis._diff.objects import FieldDiff, ObjectDiff
from manifest_fixups.checks._rule import Finding

# An object with more lines starts folded.
_MOST_LINES = 80


@dataclass(frozen=True)
class ObjectPart:
    """One object of a page.

    Args:
        id: The name that links use.
        name: Its kind, name and namespace.
        verdict: What the sync does to it.
        state: "harm", "added", "changed", "removed" or "unchanged".
        findings: Those about no field that is shown.
        fields: The blocks of each changed field, or those of the whole of an added object.
        change: What it shows, unless the object is unchanged and only has findings.
    """

    id: str
    name: str
    verdict: str
    state: str
    findings: Sequence[Finding]
    fields: Sequence[Sequence[Block]] = ()
    change: Change | None = None

    @property
    def is_long(self) -> bool:
        return sum(len(block.rows) for block in _shown(self.fields)) > _MOST_LINES

    @property
    def all_findings(self) -> list[Finding]:
        rows = (row for block in _shown(self.fields) for row in block.rows)
        return [*self.findings, *(finding for row in rows for finding in row.findings)]


@dataclass(frozen=True)
class AppPart:
    """One `app` of a page, with the `id` that links use, its `counts` and its `objects`."""

    id: str
    app: AppReview
    counts: dict[str, int]
    objects: list[ObjectPart]


def _shown(fields: Sequence[Sequence[Block]]) -> list[Block]:
    return [block for blocks in fields for block in blocks if not block.is_folded]


def outline(report: SyncReport) -> dict[str | None, list[AppPart]]:
    """Return the parts for the apps of each environment."""
    changes = defaultdict(list)
    for change in report.changes.changes:
        changes[change.app].append(change)
    environments = defaultdict(list)
    taken: Counter[str] = Counter()
    for app in report.review.apps:
        objects = _objects(app, changes[app.full_name], taken)
        environments[app.environment].append(
            AppPart(_new_id(taken, "app", app.full_name), app, columns_of(app), objects)
        )
    return environments


def _new_id(taken: Counter[str], *names: str) -> str:
    """Return an id that the next run gives too, unless another part has the same `names`."""
    whole = ascii(names)
    taken[whole] += 1
    digest = hashlib.sha256(f"{whole}{taken[whole]}".encode()).hexdigest()[:8]
    return "-".join([*re.findall("[a-z0-9]+", " ".join(names).lower()[:80]), digest])


def _objects(app: AppReview, changes: list[Change], taken: Counter[str]) -> list[ObjectPart]:
    """Return a part for each object that changes or has a finding, those that do harm first."""
    findings = defaultdict(list)
    for finding in app.findings:
        findings[finding.resource, finding.namespace].append(finding)
    parts = []
    for change in changes:
        diff, identity = change.diff, change.diff.identity
        name, resource = name_of(diff), f"{identity.kind}/{identity.name}"
        own = []
        if diff.action != "removed":
            # A finding has the app's namespace even where its object has none.
            keys = [(resource, identity.namespace)]
            keys = keys if identity.namespace else [key for key in findings if key[0] == resource]
            own = [finding for key in keys for finding in findings.pop(key, ())]
        others, fields = _with_findings(diff, own)
        state = "harm" if diff.loses or diff.refusal or _has_an_error(own) else action_of(diff)
        id_ = _new_id(taken, app.full_name, name)
        parts.append(ObjectPart(id_, name, verdict_of(diff), state, others, fields, change))
    for (resource, namespace), own in findings.items():
        name = f"{resource} in {namespace}" if namespace else resource
        state = "harm" if _has_an_error(own) else "unchanged"
        id_ = _new_id(taken, app.full_name, name)
        parts.append(ObjectPart(id_, name, "unchanged", state, own))
    return sorted(parts, key=lambda part: part.state != "harm")


def _has_an_error(findings: list[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)


def _with_findings(
    diff: ObjectDiff, findings: list[Finding]
) -> tuple[list[Finding], list[list[Block]]]:
    """Return the findings that belong to no row, and an object's blocks with the others in them."""
    others: list[Finding] = []
    by_index: dict[int, list[Finding]] = defaultdict(list)
    if diff.body and not diff.renamed_from:
        lines = body_lines(diff)
        text = "".join(f"{line[2:]}\n" for line in lines)
        for finding in findings:
            line = _line_in(text, diff.body, finding.path) if finding.path else None
            (others if line is None else by_index[line]).append(finding)
        return others, [blocks_of(lines, by_index)]
    for finding in findings:
        index = _nearest_field(diff.fields, finding.path) if finding.path else None
        (others if index is None else by_index[index]).append(finding)
    return others, [
        blocks_of(field_lines(field, context=sys.maxsize), {0: by_index[index]})
        for index, field in enumerate(diff.fields)
    ]


def _line_in(text: str, body: JsonObject, pointer: str) -> int:
    """Return the index of a field's line in the `text` of an object, or else that of its parent."""
    path: list[str | int] = []
    for step in pointer_steps(pointer):
        path.append(int(step) if isinstance(dig(body, path), list) and step.isdecimal() else step)
    return line_of(text, tuple(path)) - 1


def _nearest_field(fields: Sequence[FieldDiff], pointer: str) -> int | None:
    """Return the index of the changed field that is at a `pointer`, above it or below it."""
    related = [
        index
        for index, field in enumerate(fields)
        if f"{pointer}/".startswith(f"{field.path}/") or field.path.startswith(f"{pointer}/")
    ]
    # A removed item has the index of the item that takes its place.
    return min(related, key=lambda index: fields[index].new is None, default=None)
