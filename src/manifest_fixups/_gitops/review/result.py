"""What a review has found."""

from dataclasses import dataclass, field
from typing import Literal

from manifest_fixups.analysis._diff.objects import ObjectDiff
from manifest_fixups.checks._rule import Finding

Action = Literal["added", "changed", "removed"]


@dataclass
class AppReview:
    """One app that the change concerns. Its `findings` are the new ones alone."""

    name: str
    action: Action
    error: str | None = None
    remarks: list[str] = field(default_factory=list)
    changes: list[ObjectDiff] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


@dataclass(frozen=True)
class Review:
    """The `apps` that the change concerns. `notes` say what was not seen."""

    apps: list[AppReview]
    notes: list[str]
