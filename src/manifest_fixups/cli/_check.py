"""`manifest-fixups check`, and what `review` and `apps` share with it."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import Any, TypeAlias

from manifest_fixups._formats.findings import FINDING_FORMATS, SEVERITIES
from manifest_fixups._model import Manifest, load
from manifest_fixups._report import Report
from manifest_fixups.checks._check import Checking, chosen_rules, exceptions, quiet_findings
from manifest_fixups.checks._cluster import read_cluster
from manifest_fixups.checks._rule import Rule
from manifest_fixups.checks.rules.registry import RULES
from manifest_fixups.cli._check_flags import add_check_flags, add_upgrade_flag, cluster_from
from manifest_fixups.cli._flags import Parser, add_options, settings_from
from manifest_fixups.cli._outputs import Outputs, add_output_flags
from manifest_fixups.cli._pipeline import add_filename_flag, read_input
from manifest_fixups.config._pipeline import applier_of, scopes_of
from manifest_fixups.config._settings import Settings
from manifest_fixups.kube._cluster import Cluster, notes_on_versions

# A cluster as it is, and after any upgrade.
Upgrade: TypeAlias = tuple[Cluster, Cluster]


def checking_from(flags: dict[str, Any], settings: Settings, more: Sequence[Rule] = ()) -> Checking:
    """Return what `check` runs with, from flags and fixups.yaml. `more` are further rules.

    A flag wins over its key, and a repeatable flag adds to it.
    """
    keys = settings.check or {}

    def listed(name: str) -> list[str]:
        return [*keys.get(name, ()), *flags.get(name, ())]

    disable, deny = (
        [r for names in listed(n) for r in names.split(",")] for n in ("disable", "deny")
    )
    cluster, level = (
        cluster_from(flags, settings),
        flags.get("pod_security", keys.get("pod_security")),
    )
    return Checking(
        read_cluster(cluster, listed("crds"), listed("policies"), level, scopes_of(settings)),
        chosen_rules(more, disable, deny),
        exceptions(listed("ignore"), more),
    )


def say_summary(
    report: Report, subject: str | None, counts: Counter[str], versions: Sequence[Upgrade]
) -> None:
    """Say how many findings a `subject` has, if there is one, and for which `versions`."""
    if subject:
        totals = ", ".join(f"{name}s: {counts[name]}" for name in SEVERITIES)
        named = " and ".join(dict.fromkeys(_in_words(*pair) for pair in versions))
        report.say(f"{subject}, {totals}, Kubernetes: {named}")
    for note in notes_on_versions(cluster for pair in versions for cluster in pair):
        report.say(note)


def _in_words(present: Cluster, later: Cluster) -> str:
    start = f"1.{present.minor}{'' if present.version else ' (assumed)'}"
    return start if later == present else f"{start} to 1.{later.minor}"


def run(argv: list[str]) -> int:
    report = Report()
    return report.run(lambda: _check(argv, report))


def make_parser() -> Parser:
    description = (
        "Say what would go wrong at sync, without a cluster. Exits 1 if there is an error."
    )
    rules = textwrap.fill(
        f"rules: {', '.join(RULES)}", 96, subsequent_indent="  ", break_on_hyphens=False
    )
    parser = Parser("check", "[flags] [FILE...] [< STREAM]", description, rules)
    add_filename_flag(parser)
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="The same as -f FILE.")
    text = "Pass over values files, patches, and other files that hold no object."
    add("--manifests-only", action="store_true", help=text)
    add_check_flags(parser)
    add_upgrade_flag(parser)
    add("--baseline", metavar="FILE|FOLDER", help="An older render, whose findings are left out.")
    add_output_flags(parser, FINDING_FORMATS)
    add_options(parser)
    return parser


def _check(argv: list[str], report: Report) -> int:
    parser = make_parser()
    flags = parser.flags(argv)
    settings = settings_from(flags)
    files = [*flags.get("filename", ()), *flags.get("files", ())]
    inputs = [*files, *filter(None, [flags.get("baseline")])]
    applier, outputs = applier_of(settings), Outputs.of(flags, FINDING_FORMATS, inputs)
    # This reports a wrong flag before any input is awaited.
    present, rules, ignored = checking_from(flags, settings)
    cluster = present.upgraded_to(flags["upgrade_to"]) if "upgrade_to" in flags else present
    older = load(flags["baseline"], allow_empty=True) if "baseline" in flags else Manifest()
    baselines = [cluster.survey(older, settings.namespace, applier)]
    if flags.get("manifests_only") and files:
        manifest = _read_manifests(parser, files, settings.allow_empty, report)
    else:
        manifest = read_input(parser, files, settings.allow_empty)
    report.warnings(manifest)
    survey = cluster.survey(manifest, settings.namespace, applier)
    if cluster is not present:
        baselines.append(present.survey(manifest, settings.namespace, applier))
    found = quiet_findings(survey, baselines, rules, ignored)
    shown = [finding for finding in found if flags.get("hints") or finding.severity != "hint"]
    outputs.write(lambda form: FINDING_FORMATS[form](found if form == "json" else shown))
    counts: Counter[str] = Counter(finding.severity for finding in found)
    versions = [(present.cluster, cluster.cluster)]
    subject = None if outputs.stdout == "json" else f"objects: {len(manifest)}"
    say_summary(report, subject, counts, versions)
    unchecked = Counter(
        problem.message for _, problem in survey.problems if problem.sort == "unchecked"
    )
    for what, count in sorted((unchecked + survey.unchecked).items()):
        report.say(f"not checked: {what}: {count}")
    has_warnings = counts["warning"] or manifest.warnings
    return int(bool(counts["error"] or (settings.strict and has_warnings)))


def _read_manifests(
    parser: Parser, paths: list[str], allow_empty: bool, report: Report
) -> Manifest:
    from manifest_fixups.cli._manifest_files import manifests_among  # It imports `render`.

    files, others = manifests_among(paths)
    if others:
        report.say(f"not checked: files that are no manifests: {others}")
    return read_input(parser, files, allow_empty) if files else load(allow_empty=allow_empty)
