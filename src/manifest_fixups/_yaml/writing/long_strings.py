"""Changes a string that is written over several lines, and keeps the lines that stay the same."""

import re
from collections.abc import Iterator

_WORD = re.compile(r"\S+")


def respellings(written: str, old: str, new: str) -> Iterator[str]:
    """Ways to write `new` in the manner of `written`, which means `old`.

    Each is only a proposal, which the caller reads back.
    """
    if (by_words := _with_other_words(written, old, new)) is not None:
        yield by_words
    if written.startswith("|"):
        yield _with_other_lines(written, old, new)


def _with_other_words(written: str, old: str, new: str) -> str | None:
    """In any style, the words of a string stand in its text in their order."""
    if _WORD.split(old) != _WORD.split(new):
        return None
    position = written.index("\n") if written[0] in "|>" else 0
    parts = [written[:position]]
    for was, now in zip(_WORD.findall(old), _WORD.findall(new), strict=True):
        if written[0] == "'":
            was, now = (word.replace("'", "''") for word in (was, now))
        elif written[0] == '"':
            was, now = (re.sub(r'["\\]', r"\\\g<0>", word) for word in (was, now))
        if (start := written.find(was, position)) < 0:
            return None
        parts += [written[position:start], now]
        position = start + len(was)
    return "".join([*parts, written[position:]])


def _with_other_lines(written: str, old: str, new: str) -> str:
    """A `|` block keeps its header and its indentation, and an empty line its blanks."""
    header, *rows = written.split("\n")
    pairs = list(zip(old.split("\n"), rows, strict=False))
    indent = next((row[: len(row) - len(line)] for line, row in pairs if line), "")
    empty = iter([row for line, row in pairs if not line])
    lines = new.removesuffix("\n").split("\n")
    if new.endswith("\n") != old.endswith("\n"):
        chomping = "" if new.endswith("\n") else "-"
        header = re.sub(r"^\|[-+]?(\d?)[-+]?", rf"|\1{chomping}", header)
    return "\n".join([header, *(indent + line if line else next(empty, "") for line in lines)])
