"""The formats of `manifest-fixups review`."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

from manifest_fixups._formats.diffs import (
    action_counts,
    as_data,
    fenced,
    folded_as_markdown,
    folded_as_text,
)
from manifest_fixups._formats.findings import (
    SEVERITIES,
    folded,
    github_lines,
    markdown_item,
    text_lines,
)
from manifest_fixups._formats.folding import Change, Folded, count_of, fold
from manifest_fixups._gitops.review.result import AppReview, Review
from manifest_fixups._text import (
    harmless_json,
    harmless_lines,
    in_markdown,
    one_line,
    some_of,
    workflow_command,
)
from manifest_fixups.checks._rule import Finding, finding_as_data

_MOST_ROWS, _MOST_ERROR_LINES = 20, 8
_COLUMNS = ("added", "changed", "removed", "errors", "warnings", "data lost")


def _text(review: Review) -> Iterator[str]:
    yield f"{_headline(review)}\n"
    for app in review.apps:
        counts = ", ".join(f"{name}: {count}" for name, count in _counts(app).items() if count)
        yield f"  {one_line(_title(app))}{': ' if counts else ''}{counts}\n"
    for error, names in _errors(review).items():
        yield harmless_lines(f"error: {', '.join(names)}: {error}\n")
    yield from (harmless_lines(f"note: {remark}\n") for remark in _remarks(review))
    yield from text_lines(_findings(review))
    yield from folded_as_text(_changes(review))


def _markdown(review: Review) -> Iterator[str]:
    start = [f"**{_headline(review)}**\n\n", *_table(review)]
    for error, names in _errors(review).items():
        lines = fenced(error.strip().split("\n")[:_MOST_ERROR_LINES])
        start.append(f"**error** {in_markdown(some_of(names))} cannot be rendered:\n{lines}\n")
    groups = folded(_findings(review))
    start += [markdown_item(group) for group in groups if group[0].severity == "error"]
    later = [markdown_item(group) for group in groups if group[0].severity != "error"]
    later += [f"- {in_markdown(remark[:400])}\n" for remark in _remarks(review)]
    return folded_as_markdown(_changes(review), start, later)


def _table(review: Review) -> Iterator[str]:
    """Yield the table of apps. In a long one, apps with the same counts share a row."""
    rows: dict[object, list[AppReview]] = defaultdict(list)
    for app in review.apps:
        is_long = len(review.apps) > _MOST_ROWS
        rows[
            (app.action, bool(app.error), *_counts(app).values()) if is_long else app.full_name
        ].append(app)
    if rows:
        yield f"| App | {' | '.join(map(str.capitalize, _COLUMNS))} |\n"
        yield f"|---|{'--:|' * len(_COLUMNS)}\n"
    for apps in rows.values():
        names = some_of([_title(app) for app in apps]) + (", each" if len(apps) > 1 else "")
        counts = " | ".join(str(count or "") for count in _counts(apps[0]).values())
        yield f"| {in_markdown(names)} | {counts} |\n"
    yield "\n" * bool(rows)


def _github(review: Review) -> Iterator[str]:
    for error, names in _errors(review).items():
        yield workflow_command("error", {"title": f"{some_of(names)} cannot be rendered"}, error)
    yield from github_lines(_findings(review))
    for entry in _changes(review).entries:
        if entry.does_harm or (entry.first.pruned and entry.verdict != "changed"):
            level = "error" if entry.first.refusal else "warning"
            for change in entry.objects:
                yield workflow_command(
                    level, {"title": change.app}, f"{change.name}: {entry.verdict}"
                )
    yield from (
        workflow_command("notice", {"title": "review"}, remark) for remark in _remarks(review)
    )


def _json(review: Review) -> Iterator[str]:
    apps = [
        vars(app)
        | {
            "changes": list(map(as_data, app.changes)),
            "findings": list(map(finding_as_data, app.findings)),
        }
        for app in review.apps
    ]
    yield harmless_json({"apps": apps, "notes": review.notes, "files": vars(review.files)})


def _headline(review: Review) -> str:
    return f"The change concerns {count_of(len(review.apps), 'app') if review.apps else 'no app'}"


def _title(app: AppReview) -> str:
    return app.full_name if app.action == "changed" else f"{app.full_name} ({app.action})"


def _counts(app: AppReview) -> dict[str, int]:
    errors = bool(app.error) + sum(bool(change.refusal) for change in app.changes)
    errors += sum(finding.severity == "error" for finding in app.findings)
    warnings = sum(finding.severity == "warning" for finding in app.findings)
    losses = sum(bool(change.loses) for change in app.changes)
    return action_counts(app.changes) | {
        "errors": errors,
        "warnings": warnings,
        "data lost": losses,
    }


def _errors(review: Review) -> dict[str, list[str]]:
    found = defaultdict(list)
    for app in review.apps:
        if app.error:
            found[app.error].append(one_line(app.full_name))
    return found


def _remarks(review: Review) -> list[str]:
    apps = defaultdict(list)
    for app in review.apps:
        for remark in app.remarks:
            apps[remark].append(app.full_name)
    own = [f"{some_of(names)}: {remark}" for remark, names in apps.items()]
    return [*own, *(" ".join(note.split("\n")[:2]) for note in review.notes)]


def _findings(review: Review) -> list[Finding]:
    found = [
        replace(f, resource=f"{f.resource} (app {app.full_name})")
        for app in review.apps
        for f in app.findings
    ]
    return sorted(found, key=lambda finding: SEVERITIES.index(finding.severity))


def _changes(review: Review) -> Folded:
    return fold([Change(app.full_name, change) for app in review.apps for change in app.changes])


REVIEW_FORMATS: dict[str, Callable[[Review], Iterator[str]]] = {
    "text": _text,
    "markdown": _markdown,
    "json": _json,
    "github": _github,
}
