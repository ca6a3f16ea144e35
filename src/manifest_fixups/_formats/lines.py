"""The lines of a diff, as `diff` and `--diff` both show them."""

import os
import sys
from collections.abc import Iterable, Iterator

from manifest_fixups._formats.line_matching import LineMatcher
from manifest_fixups._text import no_command, one_line

_COLOURS = {"---": "1", "+++": "1", "-": "31", "+": "32", "@": "36", "~": "33", "!": "1;31"}


def changed_lines(old: str, new: str, labels: tuple[str, str] = ("", "")) -> list[str]:
    """A unified diff of two texts. Its first two lines have the `labels`."""
    was, now = (text.split("\n")[:-1] for text in (old, new))
    lines = []
    for group in LineMatcher(was, now).get_grouped_opcodes():
        spans = _span(group[0][1], group[-1][2]), _span(group[0][3], group[-1][4])
        lines.append(f"@@ -{spans[0]} +{spans[1]} @@")
        for tag, old_start, old_end, new_start, new_end in group:
            lines += [(" " if tag == "equal" else "-") + each for each in was[old_start:old_end]]
            lines += ["+" + each for each in now[new_start:new_end] if tag != "equal"]
    return [f"--- {labels[0]}", f"+++ {labels[1]}", *lines] if lines else []


def _span(start: int, end: int) -> str:
    return f"{start + 1}" if end - start == 1 else f"{start + (end > start)},{end - start}"


def harmless(line: str) -> str:
    return no_command("\t".join(map(one_line, line.split("\t"))))


def for_display(lines: Iterable[str], output: str = "-", indent: str = "") -> Iterator[str]:
    """They are coloured if `output` is a terminal. A line's sign may come after `indent`."""
    to_terminal = output == "-" and sys.stdout is not None and sys.stdout.isatty()
    coloured = to_terminal and not os.environ.get("NO_COLOR")
    for line in map(harmless, lines):
        code = _COLOURS.get(line[:3]) or _COLOURS.get(line.removeprefix(indent)[:1])
        yield f"\x1b[{code}m{line}\x1b[0m\n" if coloured and code else f"{line}\n"
