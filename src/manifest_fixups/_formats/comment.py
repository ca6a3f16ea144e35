"""Writes the comment for a pull request: the verdict, the harm, the images and the changes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import groupby

from manifest_fixups._formats.excerpts import WIDEST, excerpt
from manifest_fixups._formats.findings import folded, markdown_item
from manifest_fixups._formats.folding import ROUTINE, Change, Entry, verdict_of
from manifest_fixups._formats.markdown import (
    LONGEST_COMMENT,
    Section,
    code,
    fenced,
    fitted,
    in_html,
    in_markdown,
    names_in_markdown,
    shortened,
    size_of,
)
from manifest_fixups._formats.sync_report import (
    COLUMNS,
    SyncReport,
    columns_of,
    image_in_words,
    title_of,
)
from manifest_fixups._gitops.review.result import AppReview
from manifest_fixups._text import some_of
from manifest_fixups.analysis._diff.images import ImageChange

_MOST_ROWS = 20
_ROOM_FOR_NOTES = 3_000
_ERRORS_IN_A_ROW = 5
# Each change and each error gets the first of these sizes with which all of them fit.
_MOST_LINES = (60, 30, 12, 6)
_LONGEST_ERRORS = (6_000, 2_000, 900)


def comment(report: SyncReport) -> Iterator[str]:
    """Yield the Markdown of a report. Where it is too long, each part says what it leaves out."""
    first = f"**{report.verdict}.** {report.extent}\n" if report.verdict else f"{report.extent}\n"
    last = _coverage(report) if report.is_of_a_repository else ""
    apps = report.review.apps if report.is_of_a_repository else []
    entries, routine = report.changes.entries, report.changes.routine
    warnings = [group for group in folded(report.findings) if group[0].severity != "error"]
    # To fit the sections, each form is asked for twice.
    errors = [cache(partial(_errors, report, size)) for size in _LONGEST_ERRORS]
    details = [cache(partial(_details, entries, most)) for most in _MOST_LINES]
    sections = [
        Section.of("\n### Lost data\n\n", list(map(_loss_item, report.losses))),
        Section("\n### Errors\n\n", errors),
        Section.of("\n### Images\n\n", [_image_item(*item) for item in report.images.items()]),
        Section.of("\n### Warnings\n\n", list(map(markdown_item, warnings))),
        Section.of("", ["\n### Changes\n"] if apps or entries or routine else []),
        _table(apps),
        Section.of("\n", [*map(_verdict_item, report.notable), *map(_note_item, report.remarks)]),
        Section("", details),
        Section.of(f"\n{ROUTINE}:\n\n", [f"- {code(shortened(s, WIDEST))}\n" for s in routine]),
    ]
    yield first
    yield from fitted(sections, LONGEST_COMMENT - size_of(first + last))
    yield last


def _errors(report: SyncReport, longest: int) -> list[str]:
    """Return an item for each error. The sorts of error take turns, so that a cut leaves each."""
    errors = [group for group in folded(report.findings) if group[0].severity == "error"]
    sorts = (
        [_failure_item(error, apps, longest) for error, apps in report.failures.items()],
        list(map(_verdict_item, report.refusals)),
        list(map(markdown_item, errors)),
    )
    numbered = [pair for items in sorts for pair in enumerate(items)]
    return [item for _, item in sorted(numbered, key=lambda pair: pair[0] // _ERRORS_IN_A_ROW)]


def _failure_item(error: str, apps: Sequence[AppReview], longest: int) -> str:
    names = names_in_markdown(app.full_name for app in apps)
    item = f"- **error** {names} cannot be reviewed:\n"
    lines = shortened(error.strip(), longest).splitlines()
    for is_long, run in groupby(lines, lambda line: len(line.strip()) > WIDEST // 2):
        if is_long:
            # A block of code would scroll, and so hide the cause at the line's end. A span wraps.
            item += "".join(f"\n  {code(line.strip().expandtabs())}\n" for line in run)
        else:
            item += fenced(list(run), indent="  ")
    return item


def _loss_item(change: Change) -> str:
    return f"- {names_in_markdown([change.name])}: {in_markdown(verdict_of(change.diff))}\n"


def _verdict_item(entry: Entry) -> str:
    names = names_in_markdown(change.name for change in entry.objects)
    return f"- {_number_of_objects(entry)}{names}: {in_markdown(entry.verdict)}\n"


def _number_of_objects(entry: Entry) -> str:
    """Return the words that come before the names of an entry's objects, if it has several."""
    objects, apps = len(entry.objects), len({change.app for change in entry.objects})
    of_apps = f" of {apps} apps" if apps > 1 else ""
    return f"{objects} objects{of_apps}, " if objects > 1 else ""


def _note_item(note: str) -> str:
    return f"- **note** {in_markdown(' '.join(note.split()))}\n"


def _image_item(images: ImageChange, changes: Sequence[Change]) -> str:
    image, fate, former = image_in_words(images)
    words = " ".join([names_in_markdown([image]), fate, names_in_markdown(filter(None, [former]))])
    names = names_in_markdown(change.name for change in changes)
    return f"- {words.strip()}, in {names}\n"


def _table(apps: Sequence[AppReview]) -> Section:
    """Return the table of apps. In a long one, apps with the same counts share a row."""
    rows: dict[object, list[AppReview]] = defaultdict(list)
    for app in apps:
        likeness = (app.action, bool(app.error), *_cells(app))
        rows[likeness if len(apps) > _MOST_ROWS else app.full_name].append(app)
    lines = []
    for alike in rows.values():
        # A bar would end the cell even inside a code span.
        names = names_in_markdown(map(title_of, alike)).replace("|", r"\|")
        lines.append(
            f"| {names}{', each' if len(alike) > 1 else ''} | {' | '.join(_cells(alike[0]))} |\n"
        )
    head = f"| App | {' | '.join(map(str.capitalize, COLUMNS))} |\n|---|{'--:|' * len(COLUMNS)}\n"
    return Section.of(f"\n{head}", lines)


def _cells(app: AppReview) -> list[str]:
    counts = columns_of(app)
    return [str(counts.get(column, "")) for column in COLUMNS]


def _details(entries: Sequence[Entry], most: int) -> list[str]:
    """Return the folded diffs. Those that only repeat the list of images come last."""
    ordered = sorted(entries, key=_changes_only_images)
    return [_folded_diff(entry, most) for entry in ordered if entry.lines]


def _changes_only_images(entry: Entry) -> bool:
    labels = (line for line in entry.lines if line.startswith("@"))
    return entry.verdict == "changed" and all(label.endswith(".image") for label in labels)


def _folded_diff(entry: Entry, most: int) -> str:
    lines = excerpt(entry.lines, most)
    summary = _number_of_objects(entry) + some_of(in_html(c.name) for c in entry.objects)
    summary += ": added" if entry.verdict == "added" else ""
    return f"\n<details><summary>{summary}</summary>\n\n{fenced(lines, 'diff')}\n</details>\n"


def _coverage(report: SyncReport) -> str:
    """Return the last line, which unfolds to the notes."""
    notes = Section.of("", list(map(_note_item, report.review.notes))).within(_ROOM_FOR_NOTES)
    if not notes:
        return f"\n<sub>{report.coverage}</sub>\n"
    return f"\n<details><summary>{report.coverage}</summary>\n\n{notes}\n</details>\n"
