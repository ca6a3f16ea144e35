"""Sorts what `diff` or `review` has found by what a reviewer asks first, for any format."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from manifest_fixups._formats.findings import SEVERITIES
from manifest_fixups._formats.folding import Change, Entry, Folded, action_of, count_of, fold
from manifest_fixups._gitops.review.result import AppReview, ChangedFiles, Review
from manifest_fixups._text import some_of
from manifest_fixups.analysis._diff.images import ImageChange
from manifest_fixups.analysis._diff.objects import ObjectDiff
from manifest_fixups.checks._rule import Finding
from manifest_fixups.kube._pods.images import ImageName

ACTIONS = ("added", "changed", "removed")
FAILURES = ("change", "prune", "immutable", "data-loss")
COLUMNS = (*ACTIONS, "errors", "warnings", "data lost")


@dataclass(frozen=True)
class SyncReport:
    """What `diff` or `review` has found.

    Args:
        review: For a diff, it has one app, which has no name.
        fail_on: What fails the run: the choices of `--fail-on`, and "warning" for `--strict`.
            With "immutable", which a review always has, any error does.
    """

    review: Review
    fail_on: Collection[str]

    @classmethod
    def of_diff(cls, changes: list[ObjectDiff], fail_on: Collection[str]) -> "SyncReport":
        app = AppReview("", "changed", changes=changes)
        return cls(Review([app], [], ChangedFiles([], [], [], [])), fail_on)

    @property
    def is_of_a_repository(self) -> bool:
        """Whether it is the report of `review`, and not that of `diff`."""
        return all(app.name for app in self.review.apps)

    @cached_property
    def changes(self) -> Folded:
        apps = self.review.apps
        return fold([Change(app.full_name, change) for app in apps for change in app.changes])

    @property
    def losses(self) -> list[Change]:
        return changes_in(entry for entry in self.changes.entries if entry.first.loses)

    @property
    def refusals(self) -> list[Entry]:
        """The changes that the server refuses, but for those that are among the `losses`."""
        entries = self.changes.entries
        return [entry for entry in entries if entry.first.refusal and not entry.first.loses]

    @property
    def notable(self) -> list[Entry]:
        """The changes that do no harm, and of which there is more to say than their action."""
        harmless = (entry for entry in self.changes.entries if not entry.does_harm)
        return [entry for entry in harmless if entry.verdict not in ("added", "changed")]

    @cached_property
    def failures(self) -> dict[str, list[AppReview]]:
        """The apps that cannot be reviewed, by their error."""
        found = defaultdict(list)
        for app in self.review.apps:
            if app.error:
                found[app.error].append(app)
        return found

    @cached_property
    def findings(self) -> list[Finding]:
        """The findings of all apps, the gravest first, each with its app after its object."""
        found = [finding for app in self.review.apps for finding in findings_of(app)]
        return sorted(found, key=lambda finding: SEVERITIES.index(finding.severity))

    @cached_property
    def images(self) -> dict[ImageChange, list[Change]]:
        """The objects whose images change, by the change. Replaced images come first."""
        found = defaultdict(list)
        for change in self.changes.changes:
            for pair in change.diff.images:
                found[pair].append(change)
        return dict(sorted(found.items(), key=lambda item: not all(item[0])))

    @cached_property
    def remarks(self) -> list[str]:
        """What else a reviewer should know about the apps, with each remark once."""
        names = defaultdict(list)
        for app in self.review.apps:
            for remark in app.remarks:
                names[remark].append(app.full_name)
        return [f"{some_of(apps)}: {remark}" for remark, apps in names.items()]

    @cached_property
    def totals(self) -> Counter[str]:
        return counts_of(self.review.apps)

    @cached_property
    def _conditions(self) -> dict[str, str]:
        """Words for each thing that the change has and that could fail it, by its name."""
        changes, totals = [c for app in self.review.apps for c in app.changes], self.totals
        losses, pruned = totals["data lost"], sum(change.pruned for change in changes)
        counted = {
            "data-loss": losses and f"{losses} {'loss' if losses == 1 else 'losses'} of data",
            "immutable": totals["errors"] and count_of(totals["errors"], "error"),
            "warning": totals["warnings"] and count_of(totals["warnings"], "warning"),
            "prune": pruned and count_of(pruned, "pruned object"),
            "change": len(changes) and count_of(len(self.changes.changes), "change"),
        }
        return {name: str(words) for name, words in counted.items() if words}

    @property
    def passes(self) -> bool:
        return self._conditions.keys().isdisjoint(self.fail_on)

    @property
    def verdict(self) -> str:
        """Whether the change passes, what fails it, and its other harm.

        A diff that nothing could fail has only its harm, which may be none.
        """
        fatal = [words for name, words in self._conditions.items() if name in self.fail_on]
        others = ", ".join(
            words
            for name, words in self._conditions.items()
            if name not in (*self.fail_on, "prune", "change")
        )
        if fatal:
            return f"Fails: {', '.join(fatal)}" + (f"; also {others}" if others else "")
        if not self.fail_on:
            return others
        return f"Passes, with {others}" if others else "Passes"

    @property
    def extent(self) -> str:
        """How many apps and objects the change concerns."""
        counts = [f"{self.totals[name]} {name}" for name in ACTIONS if self.totals[name]]
        objects = f"Objects: {', '.join(counts)}." if counts else ""
        if not self.is_of_a_repository:
            return objects or "No object changes."
        return f"{headline(self.review)}. {objects}".strip()

    @property
    def coverage(self) -> str:
        """One line on what the review has covered, and what it has not."""
        review, files = self.review, self.review.files
        covered = _apps_and_files(review.covered, [*files.reviewed, *files.unread])
        missed = _apps_and_files(review.not_covered, [*files.left_out, *files.unknown])
        notes = f" {count_of(len(review.notes), 'note')}." if review.notes else ""
        return f"Covered: {covered}. Not covered: {missed}.{notes}"


def changes_in(entries: Iterable[Entry]) -> list[Change]:
    return [change for entry in entries for change in entry.objects]


def headline(review: Review) -> str:
    return f"The change concerns {count_of(len(review.apps), 'app') if review.apps else 'no app'}"


def title_of(app: AppReview) -> str:
    return app.full_name if app.action == "changed" else f"{app.full_name} ({app.action})"


def image_in_words(change: ImageChange) -> tuple[str, str, str]:
    """Return the image that a change is about, what happens, and any image or tag it replaces."""
    old, new = change
    if not (old and new):
        return (new, "is new", "") if new else (str(old), "is removed", "")
    name = ImageName.parse(new).name
    is_another_version = old != name and ImageName.parse(old).name == name
    return new, "replaces", old[len(name) + 1 :] if is_another_version else old


def findings_of(app: AppReview) -> Iterator[Finding]:
    """Yield an app's findings, each with as much after its object as tells it from any other."""
    places = {(finding.resource, finding.namespace) for finding in app.findings}
    namesakes = Counter(resource for resource, _ in places)
    for finding in app.findings:
        place = f" in {finding.namespace}" if namesakes[finding.resource] > 1 else ""
        yield replace(finding, resource=f"{finding.resource}{place} (app {app.full_name})")


def counts_of(apps: Iterable[AppReview]) -> Counter[str]:
    """Count what the `COLUMNS` name. A renamed object counts as one that has changed."""
    counts: Counter[str] = Counter()
    for app in apps:
        counts["errors"] += bool(app.error)
        counts.update(f"{finding.severity}s" for finding in app.findings)
        for change in app.changes:
            counts[action_of(change)] += 1
            counts["removed"] -= bool(change.renamed_from)  # Its former name is listed as removed.
            counts["errors"] += bool(change.refusal)
            counts["data lost"] += bool(change.loses)
    return counts


def columns_of(app: AppReview) -> dict[str, int]:
    """Return those counts of an app that are not zero, in the order of the `COLUMNS`."""
    counts = counts_of([app])
    return {column: counts[column] for column in COLUMNS if counts[column]}


def _apps_and_files(apps: list[str], files: list[str]) -> str:
    counts = ((len(apps), "app"), (len(files), "changed file"))
    return " and ".join(count_of(number, noun) for number, noun in counts if number) or "nothing"
