"""`manifest-fixups check`."""

from __future__ import annotations

import json
import textwrap
from dataclasses import asdict

from manifest_fixups._model.manifest import Manifest
from manifest_fixups._model.writing import write_stdout
from manifest_fixups._report import Report
from manifest_fixups._text import harmless_lines
from manifest_fixups.checks._check import Finding, check
from manifest_fixups.checks._rules import RULES
from manifest_fixups.cli._flags import add_options, settings_from
from manifest_fixups.cli._input import add_filename_flag, read_input
from manifest_fixups.cli._parser import Parser
from manifest_fixups.config._pipeline import scopes_of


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
    add("--types", action="store_true", help="Validate built-in objects against their models.")
    add("--disable", action="append", metavar="RULE", help="Switch a rule off. Repeatable, or A,B.")
    add("--format", choices=("text", "json", "github"), help="Default: text")
    add_options(parser)
    return parser


def _check(argv: list[str], report: Report) -> int:
    parser = make_parser()
    flags = parser.flags(argv)
    settings = settings_from(flags)
    scopes = scopes_of(settings)

    def findings_in(manifest: Manifest) -> list[Finding]:
        return check(
            manifest,
            namespace=settings.namespace,
            kube_version=flags.get("kube_version"),
            types=bool(flags.get("types")),
            disable=[rule for given in flags.get("disable", ()) for rule in given.split(",")],
            scopes=scopes,
        )

    findings_in(Manifest())  # This reports a wrong flag before any input is awaited.
    manifest = read_input(parser, flags.get("filename"), settings.allow_empty)
    report.warnings(manifest)
    findings = findings_in(manifest)
    errors = sum(finding.severity == "error" for finding in findings)
    if flags.get("format") == "json":
        write_stdout([json.dumps(list(map(asdict, findings)), indent=2), "\n"])
    else:
        show = _workflow_command if flags.get("format") == "github" else str
        lines = (f"{show(finding)}\n" for finding in findings)
        write_stdout(map(harmless_lines, lines) if show is str else lines)
        report.say(
            f"objects: {len(manifest)}, errors: {errors}, warnings: {len(findings) - errors}"
        )
    return int(bool(errors or (settings.strict and (findings or manifest.warnings))))


def _workflow_command(finding: Finding) -> str:
    def escaped(text: str, characters: str = "%\r\n") -> str:
        return text.translate({ord(each): f"%{ord(each):02X}" for each in characters})

    properties = {"title": finding.rule}
    if finding.file and not finding.file.startswith("<"):
        properties = {"file": finding.file, "line": str(finding.line), **properties}
    listed = ",".join(
        f"{key}={escaped(value, _IN_PROPERTIES)}" for key, value in properties.items()
    )
    return f"::{finding.severity} {listed}::" + escaped(
        f"{finding.resource}: {finding.message}; {finding.remedy}"
    )


_IN_PROPERTIES = "%\r\n:,"
