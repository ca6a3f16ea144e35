"""Conservative text searches that say when a document need not be read event by event.

They only ever choose between the quick and the thorough path, and never supply a value.
A false alarm costs time; nothing that they look for can be missed.
"""

from __future__ import annotations

import re
from itertools import islice

from manifest_fixups._yaml.limits import MAX_DEPTH

SHORT = 8192  # characters; so few cannot make the parser slow, however they nest
MANY_BRACKETS = 24
FEW_EVENTS = 2 * MAX_DEPTH  # every level takes two

# No parser sees the lines that this passes over, so it takes only harmless characters.
COMMENT_LINES = r"(?: *(?:#[ -~]*)?\n)*"
_COMMENTS = re.compile(r"(?: *(?:#.*)?\n)*")
_TEMPLATE = re.compile(r"\{\{")
# An opening bracket that is not closed again at once.
_UNCLOSED = r"(?![^][{}'\"#!]*[]}])"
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


def defused(text: str, *, brackets: bool = False) -> str:
    """Text that parses only if this does and holds no alias, and no unrendered template.

    No node can start with '@', and within a scalar it is as harmless as what it replaces.
    `key: {{ .Values.x }}` would otherwise parse, as a mapping whose key is a mapping.
    With `brackets`, it parses only if no brackets nest either.
    """
    text = text.replace("*", "@")
    if brackets:
        return re.sub(r"\[" + _UNCLOSED, "@[", re.sub(r"\{" + _UNCLOSED, "@{", text))
    return _TEMPLATE.sub("@{", text) if "{" in text else text


def open_brackets(text: str) -> int:
    """An upper bound on how deep brackets nest, or MAX_DEPTH."""
    openers = (re.finditer(re.escape(each) + _UNCLOSED, text) for each in "[{" if each in text)
    return sum(len(list(islice(found, MAX_DEPTH))) for found in openers)


def may_be_too_deep(text: str, brackets: int) -> bool:
    columns = (_SHALLOW_COLUMNS - brackets) // 8 * 8  # rounded, to need few patterns
    if columns <= 0 or " " * (columns - 1) in text:
        return True
    # Otherwise a line gets that far only by levels that share it, as in `- - ? - a`.
    shares = re.search(r"- +[-?]\s", text) or ("?" in text and _may_have_explicit_key(text))
    return bool(shares and re.search(rf"\n[ ?:-]{{{columns}}}", text))


def _may_have_explicit_key(text: str) -> bool:
    marks = (found.start() for found in re.finditer(r"\?\s", text))
    return any(text[max(mark - 200, 0) : mark].rstrip(" ")[-1:] in "\n" for mark in marks)
