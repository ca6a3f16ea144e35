"""`manifest-fixups check`."""

from __future__ import annotations

import textwrap
from collections import Counter

from manifest_fixups._formats.findings import FINDING_FORMATS, SEVERITIES
from manifest_fixups._model import Manifest, load
from manifest_fixups._model.output import write_stdout
from manifest_fixups._report import Report
from manifest_fixups.checks._check import quiet_findings
from manifest_fixups.checks.rules.registry import RULES
from manifest_fixups.cli._flags import add_options, settings_from
from manifest_fixups.cli._input import add_filename_flag, read_input
from manifest_fixups.cli._parser import Parser
from manifest_fixups.cli._verdicts.check_flags import add_check_flags, checking_from
from manifest_fixups.config._pipeline import applier_of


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
    add_check_flags(parser)
    add("--baseline", metavar="FILE|FOLDER", help="An older render, whose findings are left out.")
    add("--format", choices=FINDING_FORMATS, help="Default: text")
    add_options(parser)
    return parser


def _check(argv: list[str], report: Report) -> int:
    parser = make_parser()
    flags = parser.flags(argv)
    settings = settings_from(flags)
    applier, form = applier_of(settings), flags.get("format", "text")
    # This reports a wrong flag before any input is awaited.
    cluster, rules, ignored = checking_from(flags, settings)
    older = load(flags["baseline"], allow_empty=True) if "baseline" in flags else Manifest()
    baseline = cluster.survey(older, settings.namespace, applier)
    files = [*flags.get("filename", ()), *flags.get("files", ())]
    manifest = read_input(parser, files, settings.allow_empty)
    report.warnings(manifest)
    survey = cluster.survey(manifest, settings.namespace, applier)
    found = quiet_findings(survey, baseline, rules, ignored)
    shows_hints = flags.get("hints") or form == "json"
    write_stdout(
        list(FINDING_FORMATS[form]([f for f in found if shows_hints or f.severity != "hint"]))
    )
    counts: Counter[str] = Counter(finding.severity for finding in found)
    if form != "json":
        totals = (f"{name}s: {counts[name]}" for name in SEVERITIES)
        report.say(f"objects: {len(manifest)}, {', '.join(totals)}")
    unchecked = Counter(each.message for _, each in survey.problems if each.sort == "unchecked")
    for what, count in sorted((unchecked + survey.unchecked).items()):
        report.say(f"not checked: {what}: {count}")
    has_warnings = counts["warning"] or manifest.warnings
    return int(bool(counts["error"] or (settings.strict and has_warnings)))
