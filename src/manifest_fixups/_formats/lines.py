"""The lines of a diff, matched in about linear time."""

import os
import sys
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import Match, SequenceMatcher

from manifest_fixups._text import no_command, one_line

# In the text format, the lines of a diff stand this far below their object.
INDENT = "    "
_WINDOW = 60
_COLOURS = {"---": "1", "+++": "1", "-": "31", "+": "32", "@": "36", "~": "33", "!": "1;31"}


class LineMatcher(SequenceMatcher[str]):
    """Lines that each text has once are anchors. Between them, difflib sees a window at a time."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__(None, old, new)
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        for i, j in _matches(self._old, self._new):
            if blocks and (blocks[-1].a, blocks[-1].b) == (
                i - blocks[-1].size,
                j - blocks[-1].size,
            ):
                blocks[-1] = blocks[-1]._replace(size=blocks[-1].size + 1)
            else:
                blocks.append(Match(i, j, 1))
        return [*blocks, Match(len(self._old), len(self._new), 0)]


def _matches(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    i = j = 0
    is_short = max(len(old), len(new)) <= _WINDOW
    for old_end, new_end in [*([] if is_short else _anchors(old, new)), (len(old), len(new))]:
        yield from ((i + a, j + b) for a, b in _in_windows(old[i:old_end], new[j:new_end]))
        if old_end < len(old):
            yield old_end, new_end
        i, j = old_end + 1, new_end + 1


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """Return the longest run of unique lines that both have in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: j for j, line in enumerate(new) if in_new[line] == in_old[line] == 1}
    pairs = [(i, places[line]) for i, line in enumerate(old) if line in places]
    # `ends[n]` is the smallest place in the new text at which a run of n + 1 lines can end.
    ends: list[int] = []
    lengths = []
    for _, j in pairs:
        lengths.append(length := bisect_left(ends, j))
        ends[length : length + 1] = [j]
    run: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - 1 - len(run):
            run.append(pair)
    return run[::-1]


def _in_windows(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    tail = 0
    while tail < min(len(old), len(new)) and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    old_end, new_end = len(old) - tail, len(new) - tail
    i = j = 0
    while i < old_end and j < new_end:
        if old[i] == new[j]:
            yield i, j
            i, j = i + 1, j + 1
            continue
        windows = old[i : min(i + _WINDOW, old_end)], new[j : min(j + _WINDOW, new_end)]
        *blocks, _ = SequenceMatcher(None, *windows).get_matching_blocks()
        yield from ((i + a + n, j + b + n) for a, b, size in blocks for n in range(size))
        a, b, size = blocks[-1] if blocks else (0, 0, 0)
        # To move on by less than half a window would cost the linear time.
        skipped = max(0, _WINDOW // 2 - max(a, b) - size)
        i, j = i + a + size + skipped, j + b + size + skipped
    yield from ((old_end + n, new_end + n) for n in range(tail))


def changed_lines(
    old: str, new: str, labels: tuple[str, str] = ("", ""), context: int = 3
) -> list[str]:
    """Return a unified diff of two texts. Its first two lines have the `labels`."""
    was, now = (text.split("\n")[:-1] for text in (old, new))
    lines = []
    for group in LineMatcher(was, now).get_grouped_opcodes(context):
        spans = _span(group[0][1], group[-1][2]), _span(group[0][3], group[-1][4])
        lines.append(f"@@ -{spans[0]} +{spans[1]} @@")
        for tag, old_start, old_end, new_start, new_end in group:
            lines += [(" " if tag == "equal" else "-") + line for line in was[old_start:old_end]]
            lines += ["+" + line for line in now[new_start:new_end] if tag != "equal"]
    return [f"--- {labels[0]}", f"+++ {labels[1]}", *lines] if lines else []


def _span(start: int, end: int) -> str:
    return f"{start + 1}" if end - start == 1 else f"{start + (end > start)},{end - start}"


def visible(text: str) -> str:
    """Return a text with escapes for its control characters, other than tabs."""
    return "\t".join(map(one_line, text.split("\t")))


def harmless(line: str) -> str:
    return no_command(visible(line))


def for_display(lines: Iterable[str], output: str = "-") -> Iterator[str]:
    """Yield diff lines with their line breaks, in colour if `output` is a terminal."""
    return in_colour((f"{harmless(line)}\n" for line in lines), output)


def in_colour(lines: Iterable[str], output: str = "-", indent: str = "") -> Iterator[str]:
    """Colour whole lines by their signs if `output` is a terminal. A sign may follow `indent`."""
    to_terminal = output == "-" and sys.stdout is not None and sys.stdout.isatty()
    coloured = to_terminal and not os.environ.get("NO_COLOR")
    for line in lines:
        code = _COLOURS.get(line[:3]) or _COLOURS.get(line.removeprefix(indent)[:1])
        yield f"\x1b[{code}m{line[:-1]}\x1b[0m\n" if coloured and code else line
