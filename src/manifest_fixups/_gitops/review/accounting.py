"""Accounts for each changed file, so that no change passes because its app was not seen."""

from collections.abc import Collection, Iterator

from manifest_fixups._gitops.choices import Choices
from manifest_fixups._gitops.review.result import AppReview, ChangedFiles
from manifest_fixups._gitops.review.sides import Side
from manifest_fixups._gitops.tree import could_be_rendered
from manifest_fixups._text import some_of

_MOST_NAMES = 5


def account_for_files(old: Side, new: Side, choices: Choices) -> ChangedFiles:
    """Sort the files that differ between the sides by who reads them."""
    changed = old.tree.differences(new.tree)
    reviewed, left_out = set[str](), set[str]()
    for side in (old, new):
        settings = {setting.origin.file for setting in side.written_settings}
        reviewed |= changed & (side.roots.files | side.found.files | settings)
        for name, app in side.apps.items():
            read = changed & side.renderer.files_read(app, side.tree)
            (reviewed if choices.is_chosen(name) else left_out).update(read)
    unread = changed - reviewed - left_out
    is_unsure = any(_without_an_answer(side, choices) for side in (old, new))
    unknown = {
        name
        for name in unread
        if is_unsure and any(could_be_rendered(name, side.tree.everything) for side in (old, new))
    }
    return ChangedFiles(*map(sorted, (reviewed, left_out, unknown, unread - unknown)))


def errors_about(
    files: ChangedFiles, old: Side, new: Side, choices: Choices
) -> Iterator[AppReview]:
    """Yield an error for each changed set or file that may concern unknown apps, or stops all."""
    hiding = _without_an_answer(old, choices) | _without_an_answer(new, choices)
    for name, reason in hiding.items():
        was, now = (side.found.sets.get(name) for side in (old, new))
        if (was and (was.spec, was.owner)) != (now and (now.spec, now.owner)):
            problem = "the set changes, and its apps are not known on both sides"
            advice = "to merge without knowing, pass --skip-app"
            yield AppReview(name, "changed", f"{problem}; {advice}. {reason}")
    if files.unknown:
        first, names = min(hiding), some_of(sorted(hiding), _MOST_NAMES)
        problem = (
            f"no known app reads it, but the apps of {names} are not known;"
            f" make them render, or name them with --skip-app. {first}: {hiding[first]}"
        )
        yield from (AppReview(name, "changed", problem) for name in files.unknown)
    # If the base has such a link, this Argo CD must have been told to allow them.
    if not old.tree.links_that_leave():
        problem = "it is a link out of the repository, so Argo CD renders none of its apps"
        for name in sorted(new.tree.links_that_leave()):
            yield AppReview(name, "changed", f"{problem}; remove it")


def notes_about(
    files: ChangedFiles, new: Side, choices: Choices, shown: Collection[str]
) -> Iterator[str]:
    """Yield a line each for the files and the apps that were not reviewed, beyond those `shown`."""
    if files.left_out:
        yield f"not reviewed for the apps that are left out: {some_of(files.left_out, _MOST_NAMES)}"
    if files.unread:
        yield f"changed files that no app reads: {len(files.unread)}"
    failing = {*new.found.errors, *new.found.failures}.difference(shown)
    if names := sorted(name for name in failing if not choices.is_skipped(name)):
        advice = "`manifest-fixups apps` says why"
        yield f"not concerned, and cannot be rendered: {some_of(names, _MOST_NAMES)}; {advice}"


def _without_an_answer(side: Side, choices: Choices) -> dict[str, str]:
    """Return the apps, sets and files that may hide apps, each with the reason."""
    reasons = {note.app: note.text for note in side.found.warnings}
    reasons |= {name: str(e) for name, e in (side.found.errors | side.found.failures).items()}
    return {name: reason for name, reason in reasons.items() if not choices.is_skipped(name)}
