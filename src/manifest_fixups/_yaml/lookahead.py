"""Conservative text searches that say when a document need not be read event by event.

They only ever choose between the quick and the thorough path, and never supply a value.
A false alarm costs time; nothing that they look for can be missed.
"""

from __future__ import annotations

import re
from itertools import islice, pairwise

from manifest_fixups._yaml.limits import MAX_DEPTH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

SHORT = 8192  # characters; so few cannot make the parser slow, however they nest
_MANY_BRACKETS = 16
_MOST_BRACKETS = 100_000
FEW_EVENTS = 2 * MAX_DEPTH  # every level takes two

# No parser sees the lines that this passes over, so it takes only harmless characters.
COMMENT_LINES = r"(?: *(?:#[ -~]*)?\n)*"
_COMMENTS = re.compile(r"(?: *(?:#.*)?\n)*")
_CLOSED = rb"[^][{}'\"#!]*[]}]"
# A column holds at most two block levels, and a bracket at most two flow levels ([a: [a: ...).
_SHALLOW_COLUMNS = MAX_DEPTH // 2 - 2


def only_comments_before(text: str, position: int) -> bool:
    """And none with a character that YAML forbids: no parser sees these lines."""
    return (
        bool(_COMMENTS.fullmatch(text, 0, position))
        and text[:position].replace("\n", "").isprintable()
    )


def has_odd_line_breaks(text: str) -> bool:
    """YAML also ends lines at these, and a search for lines would not."""
    return "\r" in text or (not text.isascii() and any(c in text for c in "\x85\u2028\u2029"))


def stand_in(data: bytes) -> bytes | None:
    """Text that parses only if this does, within the depth limit, with no alias or template.

    No node can start with '@', and within a scalar it is as harmless as what it replaces.
    None where only reading every event can tell.
    """
    opened = sorted(at for each in b"[{" for at in islice(_unclosed(data, each), _MOST_BRACKETS))
    many = len(opened) > _MANY_BRACKETS  # as a rule in strings, such as a dashboard's
    if len(opened) >= _MOST_BRACKETS or _may_be_indented_past(
        data, _SHALLOW_COLUMNS - _MANY_BRACKETS
    ):
        return None
    cuts = [0, *(at for at in opened if many or data.startswith(b"{{", at)), len(data)]
    if len(cuts) > 2:
        data = b"@".join([data[start:end] for start, end in pairwise(cuts)])
    return data.replace(b"*", b"@")


def short_stand_in(text: str) -> str:
    """The same, less the depth, which the number of events bounds in a short text."""
    # `key: {{ .Values.x }}` would otherwise parse, as a mapping whose key is a mapping.
    text = text.replace("*", "@")
    return text.replace("{{", "@{") if "{" in text else text


def _unclosed(data: bytes, bracket: int) -> Iterator[int]:
    """Where this bracket opens and is not closed again at once."""
    at, closed = data.find(bracket), re.compile(_CLOSED).match
    while at >= 0:
        if not closed(data, at + 1):
            yield at
        at = data.find(bracket, at + 1)


def _may_be_indented_past(data: bytes, columns: int) -> bool:
    """By blanks, or by levels that share a line, as in `- - ? - a`."""
    # So long a run also shows in every fourth byte, and those are much quicker to search.
    sample = data[::4].translate(bytes.maketrans(b"\t?:-", b"    "))
    run, end = b" " * (columns // 4), 0
    while (start := sample.find(run, end)) >= 0:
        end = start + len(run)
        around = data[max(4 * start - 4, 0) : 4 * end + columns]
        if re.search(rb"\n[ \t?:-]{%d}" % columns, around):
            return True
    return False
