"""The formats of `manifest-fixups check`."""

from collections.abc import Callable, Iterator, Sequence
from urllib.parse import quote

from manifest_fixups._errors import located_text
from manifest_fixups._text import (
    LONGEST_COMMENT,
    harmless_json,
    harmless_lines,
    in_markdown,
    one_line,
    some_of,
    workflow_command,
)
from manifest_fixups._version import __version__
from manifest_fixups.checks._rule import Finding, finding_as_data

SEVERITIES = ("error", "warning", "hint")


def folded(found: Sequence[Finding]) -> list[list[Finding]]:
    """Group the findings that say the same of different objects."""
    groups: dict[tuple[str, ...], list[Finding]] = {}
    for finding in found:
        groups.setdefault(
            (finding.rule, finding.severity, finding.message, finding.remedy), []
        ).append(finding)
    return list(groups.values())


def text_lines(found: Sequence[Finding]) -> Iterator[str]:
    for first, *others in folded(found):
        yield harmless_lines(f"{first}\n")
        # To fold one other would save no line, and would hide its place.
        if len(others) == 1:
            yield harmless_lines(f"{others[0]}\n")
        elif others:
            names = some_of([finding.resource for finding in others])
            yield harmless_lines(one_line(f"  the same in {len(others)} more: {names}") + "\n")


def markdown_item(group: Sequence[Finding]) -> str:
    first = group[0]
    where = first.template or (located_text(first.file, first.line) if _has_a_file(first) else "")
    names = some_of([finding.resource for finding in group])
    words = (
        f"{names}: {first.message}; {first.remedy} ({', '.join(filter(None, (first.rule, where)))})"
    )
    return f"- **{first.severity}** {in_markdown(words)}\n"


def _markdown(found: Sequence[Finding]) -> Iterator[str]:
    counts = ((sum(finding.severity == name for finding in found), name) for name in SEVERITIES)
    totals = (f"{name}s: {count}" for count, name in counts if count or name != "hint")
    yield f"**{', '.join(totals)}**\n\n"
    groups = sorted(folded(found), key=lambda group: SEVERITIES.index(group[0].severity))
    room = LONGEST_COMMENT
    for number, item in enumerate(map(markdown_item, groups)):
        room -= len(item)
        if room < 0:
            yield f"\n{len(groups) - number} more are left out; see `--format text`.\n"
            return
        yield item


def github_lines(found: Sequence[Finding]) -> Iterator[str]:
    for finding in found:
        place = (
            {"file": str(finding.file), "line": str(finding.line or 1)}
            if _has_a_file(finding)
            else {}
        )
        level = finding.severity.replace("hint", "notice")
        yield workflow_command(level, place | {"title": finding.rule}, _sentence(finding))


def _sarif(found: Sequence[Finding]) -> Iterator[str]:
    remedies = {finding.rule: finding.remedy for finding in found}
    rules = [{"id": name, "help": {"text": remedy}} for name, remedy in remedies.items()]
    driver = {"name": "manifest-fixups", "version": __version__, "rules": rules}
    run = {"tool": {"driver": driver}, "results": list(map(_sarif_result, found))}
    yield harmless_json({"version": "2.1.0", "runs": [run]})


def _sarif_result(finding: Finding) -> dict[str, object]:
    """Return a finding as a SARIF result.

    Code scanning needs a file for each result, so a piped stream's findings name their template.
    """
    file, line = (finding.file, finding.line) if _has_a_file(finding) else (finding.template, 1)
    uri = quote((file or "stdin").encode(errors="surrogateescape"))
    place = {"artifactLocation": {"uri": uri}, "region": {"startLine": line or 1}}
    return {
        "ruleId": finding.rule,
        "level": finding.severity.replace("hint", "note"),
        "message": {"text": _sentence(finding)},
        "locations": [{"physicalLocation": place}],
    }


def _sentence(finding: Finding) -> str:
    template = f" (in {finding.template})" if finding.template else ""
    return f"{finding.resource}: {finding.message}; {finding.remedy}{template}"


def _has_a_file(finding: Finding) -> bool:
    return bool(finding.file) and not str(finding.file).startswith("<")


FINDING_FORMATS: dict[str, Callable[[Sequence[Finding]], Iterator[str]]] = {
    "text": text_lines,
    "json": lambda found: iter([harmless_json(list(map(finding_as_data, found)))]),
    "github": github_lines,
    "markdown": _markdown,
    "sarif": _sarif,
}
