"""`manifest-fixups check`."""

from __future__ import annotations

import json
import textwrap
from dataclasses import asdict

from manifest_fixups._model.dumping import write_stdout
from manifest_fixups._model.manifest import Manifest
from manifest_fixups._report import Report
from manifest_fixups.checks._rules import RULES, Finding, check
from manifest_fixups.cli import _flags, _streams
from manifest_fixups.cli._parser import Parser
from manifest_fixups.config._settings import scopes_of


def run(argv: list[str]) -> int:
    report = Report()
    return report.run(lambda: _check(argv, report))


def _check(argv: list[str], report: Report) -> int:
    description = (
        "Say what would go wrong at sync, without a cluster. Exits 1 if there is an error."
    )
    rules = textwrap.fill(
        f"rules: {', '.join(RULES)}", 96, subsequent_indent="  ", break_on_hyphens=False
    )
    parser = Parser("check", "[flags] [< STREAM]", description, rules)
    _flags.add_input_flags(parser)
    add = parser.add
    add("-n", "--namespace", metavar="NS", help="the namespace that the sync supplies by default")
    add("--kube-version", metavar="1.X", help="report API versions that this one no longer serves")
    add("--types", action="store_true", help="validate built-in objects against their models")
    add("--disable", action="append", metavar="RULE", help="switch rules off; repeatable, or A,B")
    add("--format", choices=("text", "json", "github"), help="default: text")
    add("--strict", action="store_true", help="exit 1 on warnings too")
    add("--allow-empty", action="store_true", help="accept a stream without objects")
    _flags.add_scope_flags(parser)
    flags = parser.flags(argv)
    settings = _flags.settings_from(flags)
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

    findings_in(Manifest())  # a wrong flag is reported before any input is awaited
    manifest = _streams.read_input(parser, flags, settings.allow_empty)
    report.warnings(manifest)
    findings = findings_in(manifest)
    errors = sum(finding.severity == "error" for finding in findings)
    if flags.get("format") == "json":
        write_stdout([json.dumps(list(map(asdict, findings)), indent=2), "\n"])
    else:
        show = _workflow_command if flags.get("format") == "github" else str
        write_stdout(f"{show(finding)}\n" for finding in findings)
        report.say(
            f"objects: {len(manifest)}, errors: {errors}, warnings: {len(findings) - errors}"
        )
    return int(bool(errors or (flags.get("strict") and (findings or manifest.warnings))))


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
