"""Accounts for each changed file, so that no change passes because its app was not seen."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from manifest_fixups._errors import ConfigError
from manifest_fixups._gitops.advice import SETTINGS_FILE, lines_to_skip
from manifest_fixups._gitops.choices import full_name
from manifest_fixups._gitops.environments import settings_of
from manifest_fixups._gitops.review.result import AppReview, ChangedFiles
from manifest_fixups._gitops.review.sides import Side
from manifest_fixups._gitops.tree import Tree, could_be_rendered
from manifest_fixups._text import some_of

_MOST_NAMES = 5
_ASK_APPS = "`manifest-fixups apps` says more"


def account_for_files(changed: set[str], sides: Sequence[Side]) -> ChangedFiles:
    """Sort the `changed` files by who reads them, on either side of any environment."""
    reviewed, left_out = changed & {SETTINGS_FILE}, set[str]()
    hiding = _without_an_answer(sides)
    for side in sides:
        settings = {setting.origin.file for setting in side.written_settings}
        reviewed |= changed & (side.roots.files | settings)
        for name, read in side.found.files.items():
            # What a file does to apps that may be missing on one side is not known.
            if (side.choices.shown_environment, name) not in hiding:
                reviewed |= changed & read
        for name, app in side.apps.items():
            read = side.renderer.files_read(app, side.tree, changed)
            (reviewed if side.choices.is_chosen(name) else left_out).update(read)
    unread = changed - reviewed - left_out
    trees = {side.tree for side in sides} if hiding else ()
    unknown = {
        name for name in unread for tree in trees if could_be_rendered(name, tree.everything)
    }
    return ChangedFiles(*map(sorted, (reviewed, left_out, unknown, unread - unknown)))


def errors_about_sets(old: Side, new: Side) -> Iterator[AppReview]:
    """Yield an error for each changed set whose apps are not known."""
    for (_, name), reason in _without_an_answer((old, new)).items():
        was, now = (side.found.sets.get(name) for side in (old, new))
        if (was and (was.spec, was.owner)) != (now and (now.spec, now.owner)):
            problem = "the set changes, and its apps are not known on both sides"
            advice = "to merge without knowing, pass --skip-app"
            yield AppReview(name, "changed", f"{problem}; {advice}. {reason}")


def errors_about_files(
    files: ChangedFiles, sides: Sequence[Side], base: Tree, later: Tree
) -> Iterator[AppReview]:
    """Yield an error for each changed file that may concern unknown apps, or that stops all."""
    if files.unknown:
        hiding = {full_name(*key): why for key, why in _without_an_answer(sides).items()}
        first, names = min(hiding), some_of(sorted(hiding), _MOST_NAMES)
        problem = (
            f"no known app reads it, but the apps of {names} are not known. {first}:"
            f" {hiding[first]}\nto leave that one out, {lines_to_skip(first)}"
        )
        yield from (AppReview(name, "changed", problem, file=name) for name in files.unknown)
    # If the base has such a link, this Argo CD must have been told to allow them.
    if not base.links_that_leave():
        problem = "it is a link out of the repository, so Argo CD renders none of its apps"
        for name in sorted(later.links_that_leave()):
            yield AppReview(name, "changed", f"{problem}; remove it", file=name)
    try:
        settings_of(later)
    except ConfigError as error:
        yield AppReview(SETTINGS_FILE, "changed", str(error), file=SETTINGS_FILE)


def notes_about_files(files: ChangedFiles) -> Iterator[str]:
    if files.left_out:
        yield f"not reviewed for the apps that are left out: {some_of(files.left_out, _MOST_NAMES)}"
    if files.unread:
        yield f"changed files that no app reads: {len(files.unread)}"


def notes_about_apps(later_sides: Sequence[Side], shown: Collection[str]) -> Iterator[str]:
    """Yield one line for all apps that cannot be rendered, and one for each sort of warning."""
    failing, warned = [], defaultdict(list)
    for side in later_sides:
        warnings = {note.app: note.text for note in side.found.warnings}
        for name in {*side.found.errors, *side.found.failures, *warnings}:
            full = full_name(side.choices.shown_environment, name)
            if full in shown or side.choices.is_skipped(name):
                continue
            if name in warnings:
                warned[warnings[name].partition(";")[0]].append(full)
            else:
                failing.append(full)
    for warning, names in warned.items():
        yield f"{some_of(sorted(names), _MOST_NAMES)}: {warning}; {_ASK_APPS}"
    if failing:
        listed = some_of(sorted(failing), _MOST_NAMES)
        yield f"not concerned, and cannot be rendered: {listed}; {_ASK_APPS}"


def coverage_of(
    later_sides: Sequence[Side], reviewed: Collection[AppReview]
) -> tuple[list[str], list[str]]:
    """Return the names of the apps that the review covers, and of those that it does not."""
    known = {app.full_name for app in reviewed if app.action == "removed"}
    missed = {full_name(*key) for key in _without_an_answer(later_sides)}
    for side in later_sides:
        for name in side.names:
            full = full_name(side.choices.shown_environment, name)
            (known if side.choices.is_chosen(name) else missed).add(full)
    missed |= known & {app.full_name for app in reviewed if app.error}
    return sorted(known - missed), sorted(missed)


def _without_an_answer(sides: Sequence[Side]) -> dict[tuple[str | None, str], str]:
    """Return why each app, set or file may hide apps, by its environment and its name."""
    hiding = {}
    for side in sides:
        reasons = {note.app: note.text for note in side.found.warnings}
        reasons |= {name: str(e) for name, e in (side.found.errors | side.found.failures).items()}
        for name in (name for name in reasons if not side.choices.is_skipped(name)):
            hiding[side.choices.shown_environment, name] = reasons[name]
    return hiding
