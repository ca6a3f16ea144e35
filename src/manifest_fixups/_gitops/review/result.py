"""What a review has found."""

from dataclasses import dataclass, field
from typing import Literal

from manifest_fixups.analysis._diff.objects import ObjectDiff
from manifest_fixups.checks._rule import Finding

Action = Literal["added", "changed", "removed"]


@dataclass
class AppReview:
    """One app that the change concerns, or a file that keeps apps from being known.

    Args:
        name: The app's, or the file's.
        action: What has happened to the Application.
        error: Why it cannot be reviewed, or why Argo CD refuses it.
        remarks: What else a reviewer should know.
        changes: What its sync does to each object.
        findings: Those of `check` that the base does not have.
        environment: Which one it is in, if the repository has several.
        file: The checkout's file that defines it, or the root that it descends from.
    """

    name: str
    action: Action
    error: str | None = None
    remarks: list[str] = field(default_factory=list)
    changes: list[ObjectDiff] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    environment: str | None = None
    file: str | None = None

    @property
    def full_name(self) -> str:
        """Its name, after that of any environment and a slash."""
        return f"{self.environment}/{self.name}" if self.environment else self.name


@dataclass(frozen=True)
class ChangedFiles:
    """The changed files, by who reads them.

    Args:
        reviewed: Those that define an app, or that a reviewed app reads.
        left_out: Those that an app reads which the user has left out.
        unknown: Those that an app which is not known may read.
        unread: Those that no app reads.
    """

    reviewed: list[str]
    left_out: list[str]
    unknown: list[str]
    unread: list[str]


@dataclass(frozen=True)
class Review:
    """What the next sync of a repository's apps will do.

    Args:
        apps: Those that the change concerns.
        notes: What was not seen, and what is in doubt.
        files: The changed files.
        covered: The names of all apps that were compared, or found to be unchanged.
        not_covered: The names of the apps and sets that are left out, or cannot be rendered.
    """

    apps: list[AppReview]
    notes: list[str]
    files: ChangedFiles
    covered: list[str] = field(default_factory=list)
    not_covered: list[str] = field(default_factory=list)
