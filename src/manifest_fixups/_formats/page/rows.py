"""Turns the lines of a diff into a page's rows: changed words are marked, and context is folded."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from manifest_fixups._formats.lines import LineMatcher
from manifest_fixups.checks._rule import Finding

_CONTEXT = 3
_TOKEN = re.compile(r"[^\W_]+|\s+|.")


@dataclass(frozen=True)
class Row:
    """One line of a diff.

    Args:
        sign: "+", "-", a blank for an unchanged line, or "@" for the label of a field.
        parts: Its text, in parts that are each either changed or not.
        findings: Those that are about this line.
    """

    sign: str
    parts: Sequence[tuple[str, bool]]
    findings: Sequence[Finding] = ()


@dataclass(frozen=True)
class Block:
    """Some `rows`, which are folded if they are all unchanged and far from a change."""

    rows: Sequence[Row]
    is_folded: bool = False


def blocks_of(
    lines: Sequence[str], findings: Mapping[int, Sequence[Finding]] | None = None
) -> list[Block]:
    """Return the blocks for lines that each start with a sign. `findings` are by line index."""
    rows = list(_rows(lines))
    for index, found in (findings or {}).items():
        rows[index] = replace(rows[index], findings=found)
    runs = [(same, list(run)) for same, run in groupby(rows, lambda row: row.sign == " ")]
    blocks = []
    for index, (is_unchanged, run) in enumerate(runs):
        follows_a_change = index > 0 and runs[index - 1][1][-1].sign != "@"
        precedes_a_change = index + 1 < len(runs) and runs[index + 1][1][0].sign != "@"
        start = _CONTEXT if follows_a_change else 0
        end = len(run) - (_CONTEXT if precedes_a_change else 0)
        if is_unchanged and end - start > 1:
            blocks += [Block(run[:start]), Block(run[start:end], is_folded=True), Block(run[end:])]
        else:
            blocks.append(Block(run))
    return blocks


def _rows(lines: Sequence[str]) -> Iterator[Row]:
    """Yield a row for each line. Each removed line is compared with the one that replaces it."""
    for is_changed, run in groupby(lines, lambda line: line[0] in "+-"):
        signed = [(line[0], line[2:]) for line in run]
        if not is_changed:
            yield from (Row(sign, [(text, False)]) for sign, text in signed)
            continue
        old, new = ([text for sign, text in signed if sign == wanted] for wanted in "-+")
        pairs = [_changed_words(*pair) for pair in zip(old, new, strict=False)]
        for side, (sign, texts) in enumerate((("-", old), ("+", new))):
            yield from (Row(sign, pair[side]) for pair in pairs)
            yield from (Row(sign, [(text, False)]) for text in texts[len(pairs) :])


def _changed_words(old: str, new: str) -> tuple[list[tuple[str, bool]], list[tuple[str, bool]]]:
    was, now = _TOKEN.findall(old), _TOKEN.findall(new)
    before, after = [], []
    for tag, old_start, old_end, new_start, new_end in LineMatcher(was, now).get_opcodes():
        before.append(("".join(was[old_start:old_end]), tag != "equal"))
        after.append(("".join(now[new_start:new_end]), tag != "equal"))
    return before, after
