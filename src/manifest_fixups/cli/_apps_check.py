"""What `--check` adds to `manifest-fixups apps`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from manifest_fixups._formats.findings import text_lines
from manifest_fixups._gitops.applications import RenderedApp
from manifest_fixups._gitops.installation import Installation
from manifest_fixups._gitops.review.audit import Audit, audit
from manifest_fixups._gitops.review.neighbours import REVIEW_RULES
from manifest_fixups._model import Manifest
from manifest_fixups._report import Report
from manifest_fixups.checks._rule import Finding, finding_as_data
from manifest_fixups.cli._check import checking_from, say_summary
from manifest_fixups.config._settings import Settings


class AppsCheck:
    """Collects the findings of each environment that it visits."""

    def __init__(self, flags: dict[str, Any], settings: Settings) -> None:
        self._flags, self._is_strict = flags, settings.strict
        self._checking = checking_from(flags, settings, REVIEW_RULES)
        self._audits: list[Audit] = []
        self._findings: dict[str, list[Finding]] = {}

    def visit(self, installation: Installation) -> None:
        self._audits.append(audit(installation, self._checking, self._flags.get("upgrade_to")))
        self._findings |= self._audits[-1].findings

    def with_later_failures(self, apps: list[RenderedApp]) -> list[RenderedApp]:
        """Return the apps, with an error for each that cannot be rendered after an upgrade."""
        by_name = {app.full_name: app for app in apps}
        for one in self._audits:
            for name, failure in one.failures.items():
                app = by_name.get(name) or RenderedApp(name, {}, Manifest())
                error = app.error or f"for Kubernetes 1.{one.later.minor}: {failure}"
                by_name[name] = replace(app, error=error)
        return list(by_name.values())

    def as_data(self, app: RenderedApp) -> list[Any]:
        return list(map(finding_as_data, self._findings.get(app.full_name, ())))

    def as_text(self, app: RenderedApp) -> Iterator[str]:
        found = self._findings.get(app.full_name, ())
        shown = [one for one in found if self._flags.get("hints") or one.severity != "hint"]
        return (f"  {line}" for line in text_lines(shown))

    def sum_up(self, report: Report, apps: int) -> bool:
        """Say the totals, and return whether they fail the run."""
        counts = Counter[str](one.severity for found in self._findings.values() for one in found)
        say_summary(report, f"apps: {apps}", counts, [(a.present, a.later) for a in self._audits])
        return bool(counts["error"] or (self._is_strict and counts["warning"]))
