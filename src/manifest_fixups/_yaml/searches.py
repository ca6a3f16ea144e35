"""Text searches that tell when a document need not be parsed in full.

libyaml checks syntax very quickly if it builds no Python objects, but that check also passes
aliases, unrendered templates and endless nesting, which all need a closer look. So it is given a
stand-in for the text, in which those things are syntax errors:

    the document             its stand-in             libyaml says
    verbs: ["*"]             verbs: ["@"]             valid, since "@" is harmless in a string
    labels: *common          labels: @common          invalid, since no node can start with "@"
    size: {{ .Values.n }}    size: @{ .Values.n }}    invalid

If the stand-in is valid, the document is valid and holds none of them. Otherwise the document is
read event by event, which finds out what is really there. So a false alarm only costs time, and
no search ever supplies a value.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from itertools import islice, pairwise

from manifest_fixups._yaml import parser
from manifest_fixups._yaml.parser import MAX_DEPTH

# A text of this many characters cannot make the parser slow, however deeply it nests.
SHORT = 8192
_MANY_BRACKETS = 16
_MOST_BRACKETS = 100_000
_STRETCH = 512  # bytes
# Every level of nesting takes two events, so a text with no more than this is not too deep.
FEW_EVENTS = 2 * MAX_DEPTH

# No parser checks the lines that this skips, so it accepts only characters that YAML allows.
# Each turn of a repeated group takes memory, so a longer run of lines goes the slow way.
COMMENT_LINES = r"(?: *(?:#[ -~]*)?\n){0,1000}"
_COMMENTS = re.compile(r"(?: *(?:#.*)?\n){0,1000}")
_INERT = rb"[^][{}'\"#!]*"
# This matches the rest of a bracket that closes with no other inside it, as in [a, "b"]. A quoted
# word holds no bracket, so skipping it is safe even where its quotes are only part of a scalar.
_CLOSED = rb'%b(?:[]}]|(?:"[\w./*-]*"%b)+[]}])' % (_INERT, _INERT)
# A column holds at most two block levels, and a bracket at most two flow levels ([a: [a: ...).
_SHALLOW_COLUMNS = MAX_DEPTH // 2 - 2
# With these a string can be other than it is written: an escape, or a tag such as !!binary.
_RESPELLING = re.compile(r"\\[xuU/\r\n]|!!|!<|%TAG")
# Any other character may be written otherwise, as a blank is by a line break.
_SPELT_AS_IT_IS = re.compile(r"[\w./:=@-]+", re.ASCII)
# Past this many words, reading the document is as quick as searching it.
_MOST_WORDS = 32


def only_comments_before(text: str, position: int) -> bool:
    """Say whether nothing but valid comments comes before `position`."""
    return (
        bool(_COMMENTS.fullmatch(text, 0, position))
        and text[:position].replace("\n", "").isprintable()
    )


def has_odd_line_breaks(text: str) -> bool:
    """Say whether a text has a line break of YAML's that a search for newlines would miss."""
    return "\r" in text or (not text.isascii() and any(c in text for c in "\x85\u2028\u2029"))


def stand_in(data: bytes) -> bytes | None:
    """Return a simpler text that parses only if `data` does, and has no alias or template.

    The result is None if the nesting may be too deep.

    Returns None where only reading every event can tell.
    """
    if _may_be_indented_past(data, _SHALLOW_COLUMNS - _MANY_BRACKETS):
        return None
    # Deep nesting has to start at an outermost bracket, so most texts need no other looked at.
    outermost = sorted(islice(_unclosed(data, outermost_only=True), _MOST_BRACKETS))
    if len(outermost) == _MOST_BRACKETS:
        return None
    every = sorted(islice(_unclosed(data), _MANY_BRACKETS + 1)) if outermost else []
    if len(every) > _MANY_BRACKETS:
        # With "@" before them, these parse only if they are inside strings, as in a dashboard.
        cuts = outermost
    else:
        cuts = [at for at in every if data.startswith(b"{{", at)]
    if cuts:
        data = b"@".join([data[start:end] for start, end in pairwise([0, *cuts, len(data)])])
    return data.replace(b"*", b"@")


def short_stand_in(text: str) -> str:
    """Do as `stand_in` does for a short text, whose depth the caller checks."""
    # `key: {{ .Values.x }}` would otherwise parse, as a mapping whose key is a mapping.
    text = text.replace("*", "@")
    return text.replace("{{", "@{") if "{" in text else text


def _unclosed(data: bytes, outermost_only: bool = False) -> Iterator[int]:
    """Yield the position of each bracket that may have another one inside it."""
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
    """Say whether a line may be indented that far, by blanks or by levels as in `- - ? - a`."""
    # A run of that length still shows if only every fourth byte is kept, and that is quicker.
    sample = data[::4].translate(bytes.maketrans(b"\t?:-", b"    "))
    run, end = b" " * (columns // 4), 0
    while (start := sample.find(run, end)) >= 0:
        end = start + len(run)
        around = data[max(4 * start - 4, 0) : 4 * end + columns]
        if re.search(rb"\n[ \t?:-]{%d}" % columns, around):
            return True
    return False


def may_mention(text: str, words: Collection[str]) -> bool:
    """Return False only if no key or value in the document `text` holds any of the `words`."""
    if len(words) > _MOST_WORDS or any(word in text for word in words):
        return True
    if not all(map(_SPELT_AS_IT_IS.fullmatch, words)):
        return True
    has_a_sign = "\\" in text or "!" in text
    return bool(words) and has_a_sign and bool(_RESPELLING.search(text))
