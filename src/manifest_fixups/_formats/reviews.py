"""The formats of `manifest-fixups review`."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from manifest_fixups._formats.annotations import descriptions_of, github_lines, has_a_file, sarif
from manifest_fixups._formats.comment import comment
from manifest_fixups._formats.diffs import as_data, folded_as_text
from manifest_fixups._formats.findings import text_lines
from manifest_fixups._formats.folding import Change, verdict_of
from manifest_fixups._formats.page.writing import page
from manifest_fixups._formats.sync_report import (
    SyncReport,
    columns_of,
    findings_of,
    headline,
    title_of,
)
from manifest_fixups._gitops.advice import SETTINGS_FILE
from manifest_fixups._gitops.review.neighbours import REVIEW_RULES
from manifest_fixups._text import harmless_json, harmless_lines, one_line, some_of
from manifest_fixups.checks._rule import Finding, Severity, finding_as_data
from manifest_fixups.checks.rules.registry import all_rules

# Annotations and SARIF tell of these as they do of a rule: with what it finds, and what to do.
_OUTCOMES = {
    "data-loss": ("The sync deletes an object that holds data.", "keep it, or back the data up"),
    "not-reviewed": ("An app cannot be rendered, or Argo CD refuses it.", "fix that first"),
    "refused-update": ("The server refuses a change.", "undo it, or have the object recreated"),
    "pruned": ("The sync deletes an object.", "keep it if it is still needed"),
}


def _text(report: SyncReport) -> Iterator[str]:
    yield f"{headline(report.review)}\n"
    for app in report.review.apps:
        listed = ", ".join(f"{name}: {count}" for name, count in columns_of(app).items())
        yield f"  {one_line(title_of(app))}{': ' if listed else ''}{listed}\n"
    for error, apps in report.failures.items():
        names = one_line(", ".join(app.full_name for app in apps))
        yield harmless_lines(f"error: {names}: {error}\n")
    yield from (harmless_lines(f"note: {note}\n") for note in _notes(report))
    yield from text_lines(report.findings)
    yield from folded_as_text(report.changes)


def _notes(report: SyncReport) -> list[str]:
    return [*report.remarks, *report.review.notes]


def _outcomes(report: SyncReport) -> Iterator[Finding]:
    """Yield lost data, failing apps, refused updates and pruned objects as findings."""
    files = {app.full_name: app.file for app in report.review.apps}

    def finding(rule: str, is_fatal: bool, message: str, name: str, app: str) -> Finding:
        severity: Severity = "error" if is_fatal else "warning"
        return Finding(rule, severity, message, _OUTCOMES[rule][1], name, file=files[app])

    def about(change: Change, rule: str, failure: str) -> Finding:
        is_fatal = failure in report.fail_on
        return finding(rule, is_fatal, verdict_of(change.diff), change.name, change.app)

    changes = report.changes.changes
    yield from (about(change, "data-loss", "data-loss") for change in changes if change.diff.loses)
    for error, apps in report.failures.items():
        names = some_of(app.full_name for app in apps)
        yield finding("not-reviewed", True, error, names, apps[0].full_name)
    for change in changes:
        # A generator renames its ConfigMap at each edit, and to prune the former one is routine.
        is_news = not (change.diff.loses or change.diff.renamed_from) or "prune" in report.fail_on
        if change.diff.refusal:
            yield about(change, "refused-update", "immutable")
        elif change.diff.pruned and is_news:
            yield about(change, "pruned", "prune")


def _placed(report: SyncReport) -> list[Finding]:
    """Return outcomes and findings, of which those without a file are put in that of their app."""
    found = [*_outcomes(report)]
    for app in report.review.apps:
        for finding in findings_of(app):
            is_placed = has_a_file(finding)
            found.append(finding if is_placed else replace(finding, file=app.file, line=None))
    return found


def _sarif(report: SyncReport) -> Iterator[str]:
    found = [replace(finding, file=finding.file or SETTINGS_FILE) for finding in _placed(report)]
    descriptions = descriptions_of(all_rules(REVIEW_RULES).values())
    return sarif(found, descriptions | {name: text for name, (text, _) in _OUTCOMES.items()})


def _json(report: SyncReport) -> Iterator[str]:
    review = report.review
    apps = [
        vars(app)
        | {
            "changes": list(map(as_data, app.changes)),
            "findings": list(map(finding_as_data, app.findings)),
        }
        for app in review.apps
    ]
    yield harmless_json(vars(review) | {"apps": apps, "files": vars(review.files)})


REVIEW_FORMATS: dict[str, Callable[[SyncReport], Iterator[str]]] = {
    "text": _text,
    "markdown": comment,
    "json": _json,
    "github": lambda report: github_lines(_placed(report), _notes(report)),
    "sarif": _sarif,
    "html": page,
}
