"""Writes findings and harmful changes as annotations of GitHub Actions, and as SARIF."""

import hashlib
import inspect
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote

from manifest_fixups._text import harmless_json, one_line, some_of
from manifest_fixups._version import __version__
from manifest_fixups.checks._rule import Finding, Rule, same_fault_key

SEVERITIES = ("error", "warning", "hint")
# GitHub shows this many annotations of each level for a step. The others are only in the log.
_MOST_SHOWN = 10
_LONGEST_DESCRIPTION = 1024  # Code scanning refuses a longer one.


def github_lines(found: Sequence[Finding], notes: Iterable[str] = ()) -> Iterator[str]:
    """Yield a workflow command for each finding, in an order in which GitHub hides no rule.

    The rules take turns, and the last annotation that GitHub shows counts the ones after it.
    """
    for severity in SEVERITIES:
        level = severity.replace("hint", "notice")
        findings = _rules_in_turn(finding for finding in found if finding.severity == severity)
        for number, finding in enumerate(findings, 1):
            if number == _MOST_SHOWN < len(findings):
                rest = findings[number - 1 :]
                names = some_of((f"{other.resource} [{other.rule}]" for other in rest), 30)
                yield _command(level, {"title": f"{len(rest)} more are in the log"}, names)
            place = {"file": str(finding.file), "line": str(finding.line or 1)}
            place = place if has_a_file(finding) else {}
            yield _command(level, place | {"title": finding.rule}, _sentence(finding))
    yield from (_command("notice", {"title": "review"}, note) for note in notes)


def _rules_in_turn(found: Iterable[Finding]) -> list[Finding]:
    """Return the first finding of each rule, then the second of each, and so on."""
    seen: Counter[str] = Counter()
    numbered = []
    for finding in found:
        seen[finding.rule] += 1
        numbered.append((seen[finding.rule], finding))
    return [finding for _, finding in sorted(numbered, key=lambda pair: pair[0])]


def _command(level: str, properties: dict[str, str], message: str) -> str:
    listed = ",".join(f"{key}={_escaped(value, ':,')}" for key, value in properties.items())
    return f"::{level} {listed}::{_escaped(message)}\n"


def _escaped(text: str, separators: str = "") -> str:
    codes = {ord(character): f"%{ord(character):02X}" for character in f"%\r\n{separators}"}
    return one_line(text.translate(codes))


def descriptions_of(rules: Iterable[Rule]) -> dict[str, str]:
    """Return what each rule finds, by its name, as far as its function has a docstring."""
    return {rule.name: " ".join((inspect.getdoc(rule.find) or "").split()) for rule in rules}


def sarif(found: Sequence[Finding], descriptions: dict[str, str]) -> Iterator[str]:
    """Yield the findings as SARIF, with each property that GitHub's code scanning requires."""
    remedies = {finding.rule: finding.remedy for finding in found}
    rules = [_sarif_rule(name, descriptions.get(name), text) for name, text in remedies.items()]
    driver = {"name": "manifest-fixups", "version": __version__, "rules": rules}
    run = {"tool": {"driver": driver}, "results": list(map(_sarif_result, found))}
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    yield harmless_json({"$schema": schema, "version": "2.1.0", "runs": [run]})


def _sarif_rule(name: str, description: str | None, remedy: str) -> dict[str, object]:
    full = (description or f"The rule {name} finds a fault.")[:_LONGEST_DESCRIPTION]
    return {
        "id": name,
        "shortDescription": {"text": full.partition(". ")[0]},
        "fullDescription": {"text": full},
        "help": {"text": remedy},
    }


def _sarif_result(finding: Finding) -> dict[str, object]:
    """Return a finding as a SARIF result.

    Code scanning needs a file for each result, so a piped stream's findings name their template.
    """
    file, line = (finding.file, finding.line) if has_a_file(finding) else (finding.template, 1)
    uri = quote((file or "stdin").encode(errors="surrogateescape"))
    region = {"startLine": line or 1, "startColumn": 1, "endLine": line or 1, "endColumn": 1}
    fingerprint = hashlib.sha256(ascii(same_fault_key(finding)).encode()).hexdigest()
    return {
        "ruleId": finding.rule,
        "level": finding.severity.replace("hint", "note"),
        # A viewer would take "[text](url)" in a message for a link.
        "message": {"text": _sentence(finding).replace("](", "\\](")},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
        "partialFingerprints": {"sameFault/v1": fingerprint},
    }


def _sentence(finding: Finding) -> str:
    template = f" (in {finding.template})" if finding.template else ""
    return f"{finding.resource}: {finding.message}; {finding.remedy}{template}"


def has_a_file(finding: Finding) -> bool:
    return bool(finding.file) and not str(finding.file).startswith("<")
