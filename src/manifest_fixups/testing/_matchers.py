"""What `assert_values` takes in place of an exact value."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from manifest_fixups._json import JsonValue, same
from manifest_fixups._model.compare import ABSENT


@dataclass(frozen=True, repr=False)
class Matcher:
    """A `test` of a value, and the `words` that a failure shows for it."""

    test: Callable[[JsonValue], object]
    words: str

    def __call__(self, value: JsonValue) -> bool:
        return bool(self.test(value))

    def __repr__(self) -> str:
        return self.words


def fits(value: JsonValue, wanted: object) -> bool:
    """A missing value fits ABSENT alone, so that no test passes on a path that leads nowhere."""
    if value is ABSENT or wanted is ABSENT:
        return value is wanted
    if isinstance(wanted, re.Pattern):
        return isinstance(value, str) and bool(wanted.search(value))
    if callable(wanted):
        return bool(wanted(value))
    if isinstance(wanted, dict) and isinstance(value, dict):
        return value.keys() == wanted.keys() and subset(wanted)(value)
    if isinstance(wanted, list) and isinstance(value, list):
        return len(value) == len(wanted) and all(map(fits, value, wanted))
    return same(value, wanted)


def contains(wanted: object, *, times: int | None = None) -> Matcher:
    """A list has an item that fits `wanted`, a string has it as a part, or a mapping as a key.

    With `times`, it is there exactly that often.
    """

    def test(value: JsonValue) -> bool:
        if isinstance(value, str) and isinstance(wanted, str):
            count = value.count(wanted)
        elif isinstance(value, (list, dict)):
            count = sum(fits(item, wanted) for item in value)
        else:
            return False
        return count > 0 if times is None else count == times

    return Matcher(test, f"contains({wanted!r}{'' if times is None else f', times={times}'})")


def subset(entries: Mapping[str, object]) -> Matcher:
    """A mapping has these `entries`, and may have others. Each value may be a matcher."""
    return Matcher(
        lambda value: (
            isinstance(value, dict)
            and all(fits(value.get(key, ABSENT), wanted) for key, wanted in entries.items())
        ),
        f"subset({dict(entries)!r})",
    )


def matches(pattern: str) -> Matcher:
    """The regular expression `pattern` is found in a string."""
    return Matcher(lambda value: fits(value, re.compile(pattern)), f"matches({pattern!r})")


def length(wanted: int | Callable[[int], object]) -> Matcher:
    """A list, a mapping or a string has a length that fits `wanted`."""
    return Matcher(
        lambda value: isinstance(value, (list, dict, str)) and fits(len(value), wanted),
        f"length({wanted!r})",
    )


def not_(unwanted: object) -> Matcher:
    """There is a value, and it does not fit `unwanted`, which is a value or a matcher."""
    return Matcher(lambda value: not fits(value, unwanted), f"not_({unwanted!r})")
