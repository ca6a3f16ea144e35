"""`manifest-fixups check`."""

from __future__ import annotations

import textwrap
from collections import Counter
from dataclasses import asdict

from manifest_fixups._model import Manifest, write_stdout
from manifest_fixups._report import Report
from manifest_fixups._text import harmless_json, harmless_lines, one_line
from manifest_fixups.checks import RULES, Finding, chosen_rules, findings, survey_of
from manifest_fixups.cli._flags import add_options, settings_from
from manifest_fixups.cli._input import add_filename_flag, read_input
from manifest_fixups.cli._parser import Parser
from manifest_fixups.config import applier_of, scopes_of
from manifest_fixups.kube import api_removal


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
    parser = Parser("check", "[flags] [< STREAM]", description, rules)
    add_filename_flag(parser)
    add = parser.add_argument
    add("--kube-version", metavar="1.X", help="Report the APIs that this version no longer serves.")
    add(
        "--crds",
        action="append",
        metavar="FILE|FOLDER",
        help="CRDs that the cluster has. Repeatable.",
    )
    add(
        "--deny", action="append", metavar="RULE", help="Make a rule's findings errors. Repeatable."
    )
    add("--disable", action="append", metavar="RULE", help="Switch a rule off. Repeatable, or A,B.")
    add("--hints", action="store_true", help="Also print the hints, which are otherwise counted.")
    add("--format", choices=("text", "json", "github"), help="Default: text")
    add_options(parser)
    return parser


def _check(argv: list[str], report: Report) -> int:
    parser = make_parser()
    flags = parser.flags(argv)
    settings = settings_from(flags)
    scopes, applier = scopes_of(settings), applier_of(settings)

    disable, deny = (
        [rule for given in flags.get(flag, ()) for rule in given.split(",")]
        for flag in ("disable", "deny")
    )
    rules = chosen_rules((), disable, deny)
    options = settings.namespace, flags.get("kube_version"), scopes
    # This reports a wrong flag before any input is awaited.
    crds = survey_of(Manifest(), *options, flags.get("crds", ()), applier).crds
    manifest = read_input(parser, flags.get("filename"), settings.allow_empty)
    report.warnings(manifest)
    survey = survey_of(manifest, *options, crds, applier)
    found = findings(survey, rules)
    counts = Counter(finding.severity for finding in found)
    if flags.get("format") == "json":
        write_stdout([harmless_json(list(map(asdict, found)))])
    else:
        show = _workflow_command if flags.get("format") == "github" else str
        lines = (
            f"{show(finding)}\n"
            for finding in found
            if finding.severity != "hint" or flags.get("hints")
        )
        write_stdout(map(harmless_lines, lines) if show is str else lines)
        totals = (f"{name}s: {counts[name]}" for name in ("error", "warning", "hint"))
        report.say(f"objects: {len(manifest)}, {', '.join(totals)}")
    unchecked = Counter(each.message for _, each in survey.problems if each.sort == "unchecked")
    if survey.kube_minor is None:
        unchecked.update(
            f"objects that a cluster from 1.{removal[0]} on refuses; pass --kube-version"
            f" ({each.api_version} {each.kind})"
            for each in survey
            if (removal := api_removal(each.api_version, each.kind))
        )
    for what, count in sorted(unchecked.items()):
        report.say(f"not checked: {what}: {count}")
    return int(
        bool(counts["error"] or (settings.strict and (counts["warning"] or manifest.warnings)))
    )


def _workflow_command(finding: Finding) -> str:
    def escaped(text: str, characters: str = "%\r\n") -> str:
        return one_line(text.translate({ord(each): f"%{ord(each):02X}" for each in characters}))

    properties = {"title": finding.rule}
    if finding.file and not finding.file.startswith("<"):
        properties = {"file": finding.file, "line": str(finding.line), **properties}
    listed = ",".join(
        f"{key}={escaped(value, _IN_PROPERTIES)}" for key, value in properties.items()
    )
    return f"::{finding.severity.replace('hint', 'notice')} {listed}::" + escaped(
        f"{finding.resource}: {finding.message}; {finding.remedy}"
    )


_IN_PROPERTIES = "%\r\n:,"
