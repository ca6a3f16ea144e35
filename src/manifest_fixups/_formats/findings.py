"""The formats of `manifest-fixups check`."""

from collections.abc import Callable, Iterator, Sequence

from manifest_fixups._errors import located_text
from manifest_fixups._formats.annotations import (
    SEVERITIES,
    descriptions_of,
    github_lines,
    has_a_file,
    sarif,
)
from manifest_fixups._formats.markdown import (
    LONGEST_COMMENT,
    Section,
    in_markdown,
    names_in_markdown,
)
from manifest_fixups._text import harmless_json, harmless_lines, one_line, some_of
from manifest_fixups.checks._rule import Finding, finding_as_data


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
    where = first.template or (located_text(first.file, first.line) if has_a_file(first) else "")
    names = names_in_markdown(finding.resource for finding in group)
    words = in_markdown(f"{first.message}; {first.remedy}")
    source = names_in_markdown(filter(None, (first.rule, where)))
    return f"- **{first.severity}** {names}: {words} ({source})\n"


def _markdown(found: Sequence[Finding]) -> Iterator[str]:
    counts = ((sum(finding.severity == name for finding in found), name) for name in SEVERITIES)
    totals = (f"{name}s: {count}" for count, name in counts if count or name != "hint")
    yield f"**{', '.join(totals)}**\n\n"
    groups = sorted(folded(found), key=lambda group: SEVERITIES.index(group[0].severity))
    yield Section.of("", list(map(markdown_item, groups))).within(LONGEST_COMMENT)


def _sarif(found: Sequence[Finding]) -> Iterator[str]:
    from manifest_fixups.checks.rules.registry import all_rules  # `diff` need not load the rules.

    return sarif(found, descriptions_of(all_rules(()).values()))


FINDING_FORMATS: dict[str, Callable[[Sequence[Finding]], Iterator[str]]] = {
    "text": text_lines,
    "json": lambda found: iter([harmless_json(list(map(finding_as_data, found)))]),
    "github": github_lines,
    "markdown": _markdown,
    "sarif": _sarif,
}
