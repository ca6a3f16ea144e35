"""Conservative text searches that say when it is safe to stop reading events early.

They only ever choose between the quick and the thorough path, and never supply a value.
A false alarm costs time; nothing that they look for can be missed.
"""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import islice

from manifest_fixups._yaml.limits import MAX_DEPTH

UNKNOWN_KEY = ""
_WORD = r"[A-Za-z][A-Za-z0-9_./-]*"
_ALIAS = re.compile(r"\*[A-Za-z0-9_-]+[ \t]*[\n,\]}:#]")
_TEMPLATE = re.compile(r"\{\{")
# An opening bracket that is not closed again at once.
_OPEN_BRACKETS = [re.compile(opener + r"(?![^][{}\n'\"#!]*[]}])") for opener in (r"\[", r"\{")]
# A column holds at most two block levels, and a bracket at most two flow levels ([a: [a: ...).
_SHALLOW_COLUMNS = MAX_DEPTH // 2 - 2


def keys_at(text: str, column: int) -> list[str]:
    """What could be keys at this column. UNKNOWN_KEY stands for a line that could be any key."""
    pattern = _key_pattern(column)
    return pattern.findall("\n" + text[: text.find("\n") + 1]) + pattern.findall(text)


def is_word(key: object) -> bool:
    """Whether `keys_at` would report this key, however it is spelled, or else UNKNOWN_KEY."""
    return isinstance(key, str) and key not in ("true", "false") and bool(re.fullmatch(_WORD, key))


@lru_cache(maxsize=32)
def _key_pattern(column: int) -> re.Pattern[str]:
    return re.compile(rf"\n{' ' * column}(?![ \n#]|-[ \n]|\Z)(?:({_WORD}):(?=[ \n]))?")


def has_odd_line_breaks(text: str) -> bool:
    """YAML also ends lines at these, and the searches here would not."""
    return "\r" in text or (not text.isascii() and any(c in text for c in "\x85\u2028\u2029"))


def may_have_alias(text: str) -> bool:
    return "*" in text and _may_start_node(_ALIAS, text)


def may_have_template(text: str) -> bool:
    """`key: {{ .Values.x }}` parses, as a mapping whose key is a mapping."""
    return "{" in text and _may_start_node(_TEMPLATE, text)


def _may_start_node(pattern: re.Pattern[str], text: str) -> bool:
    for match in pattern.finditer(text):
        before = text[max(match.start() - 200, 0) : match.start()].rstrip(" \t")
        if not before or before[-1] in "\n:-?,[{":
            return True
    return False


def may_be_too_deep(text: str) -> bool:
    brackets = 0
    for opener, pattern in zip("[{", _OPEN_BRACKETS, strict=True):
        if opener in text:
            brackets += len(list(islice(pattern.finditer(text), MAX_DEPTH)))
    columns = (_SHALLOW_COLUMNS - brackets) // 8 * 8  # rounded, to need few patterns
    return columns <= 0 or text[0] in " -?" or bool(_indent_pattern(columns).search(text))


@lru_cache(maxsize=32)
def _indent_pattern(columns: int) -> re.Pattern[str]:
    return re.compile(rf"\n[ ?:-]{{{columns}}}")
