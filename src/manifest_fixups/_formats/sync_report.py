"""Sorts what `diff` or `review` has found by what a reviewer asks first, for any format."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from manifest_fixups._formats.findings import SEVERITIES
from manifest_fixups._formats.folding import Change, Entry, Folded, count_of, fold
from manifest_fixups._gitops.review.result import AppReview, ChangedFiles, Review
from manifest_fixups._text import some_of
from manifest_fixups.analysis._diff.images import ImageChange
from manifest_fixups.analysis._diff.objects import ObjectDiff
from manifest_fixups.checks._rule import Finding
from manifest_fixups.kube._pods.images import ImageName


@dataclass(frozen=True)
class SyncReport:
    """A `review`, and whether it `passes`. That is None for a diff that nothing can fail."""

    review: Review
    passes: bool | None

    @classmethod
    def of_diff(cls, changes: list[ObjectDiff], passes: bool | None) -> "SyncReport":
        """Return the report on one stream, which is an app without a name."""
        app = AppReview("", "changed", changes=changes)
        return cls(Review([app], [], ChangedFiles([], [], [], [])), passes)

    @property
    def is_of_a_repository(self) -> bool:
        return all(app.name for app in self.review.apps)

    @cached_property
    def changes(self) -> Folded:
        apps = self.review.apps
        return fold([Change(app.full_name, change) for app in apps for change in app.changes])

    @property
    def losses(self) -> list[Entry]:
        return [entry for entry in self.changes.entries if entry.first.loses]

    @property
    def refusals(self) -> list[Entry]:
        """The changes that the server refuses, but for those that are among the `losses`."""
        entries = self.changes.entries
        return [entry for entry in entries if entry.first.refusal and not entry.first.loses]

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
        found = [with_app(finding, app) for app in self.review.apps for finding in app.findings]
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

    @property
    def verdict(self) -> str:
        """Whether the change passes, and the harm that it does. It may be empty for a diff."""
        totals, losses = self.totals, self.totals["data lost"]
        harm = [f"{losses} {'loss' if losses == 1 else 'losses'} of data"] if losses else []
        harm += [count_of(totals[f"{n}s"], n) for n in ("error", "warning") if totals[f"{n}s"]]
        words = ", ".join(harm)
        if self.passes is None:
            return words
        if not harm:
            return "Passes" if self.passes else "Fails"
        return f"Passes, with {words}" if self.passes else f"Fails: {words}"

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


ACTIONS = ("added", "changed", "removed")
COLUMNS = (*ACTIONS, "errors", "warnings", "data lost")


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


def with_app(finding: Finding, app: AppReview) -> Finding:
    return replace(finding, resource=f"{finding.resource} (app {app.full_name})")


def counts_of(apps: Iterable[AppReview]) -> Counter[str]:
    """Count what the `COLUMNS` name. A renamed object counts as one that has changed."""
    counts: Counter[str] = Counter()
    for app in apps:
        counts["errors"] += bool(app.error)
        counts.update(f"{finding.severity}s" for finding in app.findings)
        for change in app.changes:
            counts["changed" if change.renamed_from else change.action] += 1
            counts["removed"] -= bool(change.renamed_from)
            counts["errors"] += bool(change.refusal)
            counts["data lost"] += bool(change.loses)
    return counts


def _apps_and_files(apps: list[str], files: list[str]) -> str:
    counts = ((len(apps), "app"), (len(files), "changed file"))
    return " and ".join(count_of(number, noun) for number, noun in counts if number) or "nothing"
