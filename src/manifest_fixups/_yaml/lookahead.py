"""Conservative text searches that say when a document need not be read event by event.

They only ever choose between the quick and the thorough path, and never supply a value.
A false alarm costs time; nothing that they look for can be missed.
"""

from __future__ import annotations

import re
from itertools import islice, pairwise

from manifest_fixups._yaml import parser
from manifest_fixups._yaml.limits import MAX_DEPTH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

SHORT = 8192  # characters; so few cannot make the parser slow, however they nest
_MANY_BRACKETS = 16
_MOST_BRACKETS = 100_000
_STRETCH = 512  # bytes
FEW_EVENTS = 2 * MAX_DEPTH  # every level takes two

# No parser sees the lines that this passes over, so it takes only harmless characters.
COMMENT_LINES = r"(?: *(?:#[ -~]*)?\n)*"
_COMMENTS = re.compile(r"(?: *(?:#.*)?\n)*")
_INERT = rb"[^][{}'\"#!]*"
# A quoted word hides nothing, whether or not its quotes count as such.
_CLOSED = rb'%b(?:[]}]|(?:"[\w./*-]*"%b)+[]}])' % (_INERT, _INERT)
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
    if _may_be_indented_past(data, _SHALLOW_COLUMNS - _MANY_BRACKETS):
        return None
    # Brackets nest only inside an outermost one, so as a rule no other needs a look.
    outermost = sorted(islice(_unclosed(data, outermost_only=True), _MOST_BRACKETS))
    if len(outermost) == _MOST_BRACKETS:
        return None
    every = sorted(islice(_unclosed(data), _MANY_BRACKETS + 1)) if outermost else []
    if len(every) > _MANY_BRACKETS:
        cuts = outermost  # they are in strings, such as a dashboard's, or the check will fail
    else:
        cuts = [at for at in every if data.startswith(b"{{", at)]
    if cuts:
        data = b"@".join([data[start:end] for start, end in pairwise([0, *cuts, len(data)])])
    return data.replace(b"*", b"@")


def short_stand_in(text: str) -> str:
    """The same, less the depth, which the number of events bounds in a short text."""
    # `key: {{ .Values.x }}` would otherwise parse, as a mapping whose key is a mapping.
    text = text.replace("*", "@")
    return text.replace("{{", "@{") if "{" in text else text


def _unclosed(data: bytes, outermost_only: bool = False) -> Iterator[int]:
    """Where a bracket opens and is not closed again at once."""
    closed = re.compile(_CLOSED).match
    # Outside brackets, one that follows a visible character is part of a scalar, or an error.
    # That holds for libyaml only: ruamel.yaml takes `&anchor[`.
    # The pattern looks back from behind the bracket, which lets it search for a literal.
    condition = rb"(?<![!-~].)" if outermost_only and parser.libyaml else b""
    for bracket in (b"[", b"{"):
        pattern, end = re.compile(re.escape(bracket) + condition), 0
        # `find` is quicker where brackets are far apart, and the pattern where they crowd.
        while (start := data.find(bracket, end)) >= 0:
            end = start + _STRETCH
            for found in pattern.finditer(data, start, end):
                if not closed(data, found.end()):
                    yield found.start()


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
