"""Picks flags out of the arguments for another program."""

from collections.abc import Sequence


def take_flag(words: Sequence[str], *names: str) -> tuple[str, list[str]]:
    """Return the last value of a flag, and the other words."""
    found, rest = _split_flags(words, names)
    return found[-1][1] if found else "", rest


def flags_named(words: Sequence[str], *names: str) -> list[str]:
    return [f"{name}={value}" for name, value in _split_flags(words, names)[0]]


def flag_values(words: Sequence[str], *names: str) -> list[str]:
    return [value for _, value in _split_flags(words, names)[0]]


def _split_flags(
    words: Sequence[str], names: Sequence[str]
) -> tuple[list[tuple[str, str]], list[str]]:
    found, rest, remaining = [], [], iter(words)
    for word in remaining:
        name, equals, attached = word.partition("=")
        if name in names:
            found.append((name, attached if equals else next(remaining, "")))
        elif word[:2] in names:
            found.append((word[:2], word[2:]))
        else:
            rest.append(word)
    return found, rest
