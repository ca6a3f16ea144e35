"""Tells a misspelt word from another word, and finds the word that was meant."""

import re
from collections.abc import Iterable

_ENOUGH_ALIKE = 0.65


def meant_by(word: str, known: Iterable[str]) -> str | None:
    """Return the first of the `known` words from which `word` is one typo away."""
    return next((candidate for candidate in known if _is_a_typo(word, candidate)), None)


def _is_a_typo(word: str, meant: str) -> bool:
    """Say whether two words differ by case, a plural, or one wrong, lost or swapped letter."""
    word, meant = word.lower(), meant.lower()
    if word in (meant, f"{meant}s", f"{meant}es", f"{meant[:-1]}ies"):
        return bool(meant)
    # Siblings such as web-1 and web-2, or zone-a and zone-b, are no typos.
    parts = (set(re.findall(r"[a-z]{3,}", text)) for text in (word, meant))
    if next(parts) == next(parts):
        return False
    start = next((i for i, (a, b) in enumerate(zip(word, meant, strict=False)) if a != b), None)
    if start is None:
        return abs(len(word) - len(meant)) == 1
    rest, meant_rest = word[start:], meant[start:]
    is_swapped = rest[:2] == meant_rest[1::-1] and rest[2:] == meant_rest[2:]
    return is_swapped or meant_rest[1:] in (rest, rest[1:]) or rest[1:] == meant_rest


def nearest(word: str, known: Iterable[str]) -> str | None:
    """Return the one of the `known` words that is most like `word`, if any is enough like it.

    This is for a "did you mean" in a message. A decision that a word is a typo takes `meant_by`.
    """
    from difflib import get_close_matches

    return next(iter(get_close_matches(word, known, n=1, cutoff=_ENOUGH_ALIKE)), None)
