"""Shortens the lines of a diff so that what has changed is still seen."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise, takewhile

WIDEST = 200


def excerpt(lines: Sequence[str], most: int) -> list[str]:
    """Return the `most` telling lines of a diff, each of them cut to about the `WIDEST`."""
    lines = list(_near_their_changes(lines))
    if len(lines) > most:
        lines = list(_with_short_removals(lines, most // 3))
    if len(lines) > most:
        # What is unchanged is cut before what has changed, and what the server refuses last.
        fields = re.split(r"(?m)^(?=@)", "\n".join(line for line in lines if line[:1] != " "))
        fields.sort(
            key=lambda block: (" (immutable)\n" not in block, block.count("\n") > most // 2)
        )
        lines = [line for field in fields for line in field.split("\n") if line]
    if len(lines) > most:
        lines[most:] = [f"... and {len(lines) - most} more lines"]
    return [line if len(line) <= WIDEST else f"{line[:WIDEST]}..." for line in lines]


def _runs(lines: Sequence[str]) -> list[list[str]]:
    """Return the lines in runs that have one sign."""
    return [list(run) for _, run in groupby(lines, lambda line: line[:1])]


def _with_short_removals(lines: Sequence[str], most: int) -> Iterator[str]:
    """Yield the lines, with long removals cut so that what replaces them is still shown."""
    for run in _runs(lines):
        if run[0].startswith("-") and len(run) > most + 1:
            run[most:] = [f"... and {len(run) - most} more removed lines"]
        yield from run


def _near_their_changes(lines: Sequence[str]) -> Iterator[str]:
    """Yield the lines, with the common start of two long ones cut so that the change shows."""
    runs = _runs(lines)
    for removed, added in pairwise(runs):
        if (removed[0][:1], added[0][:1]) != ("-", "+"):
            continue
        for index, (old, new) in enumerate(zip(removed, added, strict=False)):
            alike = len(list(takewhile(bool, map(str.__eq__, old[1:], new[1:]))))
            if max(len(old), len(new)) > WIDEST and alike > WIDEST // 2:
                start = alike - WIDEST // 4
                removed[index], added[index] = f"- ...{old[start:]}", f"+ ...{new[start:]}"
    return (line for run in runs for line in run)
