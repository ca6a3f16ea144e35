"""What `assert_values` takes in place of an exact value."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from pydantic import BaseModel

from manifest_fixups._data import ABSENT, JsonValue, same
from manifest_fixups._errors import EditError
from manifest_fixups._model import Resource
from manifest_fixups._model.typed.write_back import written_back
from manifest_fixups._yaml.given_data import plain


@dataclass(frozen=True, repr=False, eq=False)
class Matcher:
    """A `test` of a value, and the `words` that a failure shows for it. It works with `==` too."""

    test: Callable[[JsonValue], object]
    words: str
    # It says nothing about a value of another type, so `not_` must not take that for a pass.
    _types: tuple[type, ...] = (object,)
    # What it expects further down, each with the steps that lead there.
    _parts: tuple[tuple[tuple[str, ...], object], ...] = ()
    _negates: bool = False
    # It says whether a value of the right type is of such a shape that a miss proves nothing.
    _is_blind_to: Callable[[JsonValue], bool] = lambda _: False
    _takes_absence: bool = False

    def __call__(self, value: JsonValue) -> bool:
        return isinstance(value, self._types) and bool(self.test(value))

    def __eq__(self, value: object) -> bool:
        return self is value or self(value)

    def __ne__(self, value: object) -> bool:
        return not_(self)(value)

    def __hash__(self) -> int:
        return id(self)

    def __repr__(self) -> str:
        return self.words


def fits(value: JsonValue, wanted: object) -> bool:
    """Say whether a value fits what is `wanted`. A missing value fits ABSENT alone."""
    if value is ABSENT or wanted is ABSENT:
        return value is wanted or (isinstance(wanted, Matcher) and wanted._takes_absence)
    if isinstance(wanted, re.Pattern):
        return isinstance(value, str) and bool(wanted.search(value))
    if isinstance(wanted, type):
        return type(value) is wanted
    if callable(wanted):
        if isinstance(verdict := wanted(value), Matcher):
            raise TypeError(f"{getattr(wanted, '__name__', 'a matcher')} needs its argument")
        return bool(verdict)
    wanted = _as_data(wanted)
    if isinstance(wanted, dict) and isinstance(value, dict):
        return value.keys() == wanted.keys() and subset(wanted)(value)
    if isinstance(wanted, list) and isinstance(value, list):
        return len(value) == len(wanted) and all(map(fits, value, wanted))
    return not isinstance(wanted, (dict, list)) and same(value, wanted)


def _as_data(wanted: object) -> object:
    """Return an expected value in JSON's types. Any other would always pass `not_`."""
    if isinstance(wanted, BaseModel):
        return written_back(wanted)
    if isinstance(wanted, Resource):
        return wanted.read()
    if isinstance(wanted, (Mapping, list, tuple)):
        return dict(wanted) if isinstance(wanted, Mapping) else list(wanted)
    try:
        return plain(wanted)
    except EditError:
        raise TypeError(f"no value of a manifest is a {type(wanted).__name__}") from None


def why_it_is_blind(value: JsonValue, wanted: object) -> str:
    """Return words to add to a failure, where `wanted` asks for a value of another type."""
    if isinstance(wanted, Matcher) and wanted._is_blind_to(value):
        return ", which compares values of different types and so proves nothing"
    return ""


def denied_paths(wanted: object, is_negated: bool = False) -> Iterator[tuple[str, ...]]:
    """Yield the paths below a value that `wanted` accepts as missing, where a typo would pass."""
    if wanted is ABSENT or is_negated:
        yield ()
    if isinstance(wanted, dict):
        wanted = subset(wanted)
    for index, item in enumerate(wanted if isinstance(wanted, list) else ()):
        yield from ((str(index), *path) for path in denied_paths(item))
    if isinstance(wanted, Matcher):
        for steps, part in wanted._parts:
            for path in denied_paths(part, is_negated or wanted._negates):
                yield *steps, *path


def contains(wanted: object, *, times: int | None = None) -> Matcher:
    """Match a list with an item that fits `wanted`, a string with that part, or such a key.

    With `times`, it is there exactly that often.
    """

    def test(value: JsonValue) -> bool:
        is_text = isinstance(value, str)
        count = value.count(wanted) if is_text else sum(fits(item, wanted) for item in value)
        return bool(count > 0 if times is None else count == times)

    def is_blind_to(value: JsonValue) -> bool:
        if not (isinstance(wanted, str) and isinstance(value, list) and value):
            return False
        return all(isinstance(item, dict) for item in value)

    types: tuple[type, ...] = (list, dict) if _may_be_a_key(wanted) else (list,)
    types = (list, dict, str) if isinstance(wanted, str) else types
    words = f"contains({wanted!r}{'' if times is None else f', times={times}'})"
    parts = ((("*",), wanted),) if dict not in types else ()
    return Matcher(test, words, types, parts, times == 0, is_blind_to)


def subset(entries: Mapping[str, object]) -> Matcher:
    """Match a mapping that has these `entries`, and perhaps others. A value may be a matcher."""
    return Matcher(
        lambda value: all(fits(value.get(key, ABSENT), wanted) for key, wanted in entries.items()),
        f"subset({dict(entries)!r})",
        (dict,),
        tuple(((key,), wanted) for key, wanted in entries.items()),
    )


def matches(pattern: str) -> Matcher:
    """Match a string in which the regular expression `pattern` is found."""
    return Matcher(re.compile(pattern).search, f"matches({pattern!r})", (str,))


def length(wanted: int | Callable[[int], object]) -> Matcher:
    """Match a list, a mapping or a string whose length fits `wanted`."""
    return Matcher(lambda value: fits(len(value), wanted), f"length({wanted!r})", (list, dict, str))


def any_of(*choices: object) -> Matcher:
    """Match a value that fits one of the `choices`, each of which is a value or a matcher."""
    if not choices:
        raise TypeError("any_of needs a choice")
    return Matcher(
        lambda value: any(fits(value, choice) for choice in choices),
        f"any_of({', '.join(map(repr, choices))})",
        tuple(sort for choice in choices for sort in _types_for(choice)),
        tuple(((), choice) for choice in choices),
        _is_blind_to=lambda value: any(_is_nearly(value, choice) for choice in choices),
        _takes_absence=any(fits(ABSENT, choice) for choice in choices),
    )


def not_(unwanted: object) -> Matcher:
    """Match a value that exists and does not fit `unwanted`, which is a value or a matcher.

    It fails for a value of a type that the matcher cannot judge, such as a number for `matches`.
    So it does for a value of nearly the right type: "true" for true, or a text among mappings.
    """
    return Matcher(
        lambda value: not (fits(value, unwanted) or _is_nearly(value, unwanted)),
        f"not_({unwanted!r})",
        _types_for(unwanted),
        (((), unwanted),),
        True,
        lambda value: _is_nearly(value, unwanted),
    )


def _is_nearly(value: JsonValue, wanted: object) -> bool:
    if isinstance(wanted, Matcher):
        return wanted._is_blind_to(value)
    scalars = (str, bool, int, float)
    are_scalars = isinstance(value, scalars) and isinstance(wanted, scalars)
    return (
        are_scalars
        and type(value) is not type(wanted)
        and str(value).lower() == str(wanted).lower()
    )


def _types_for(wanted: object) -> tuple[type, ...]:
    if isinstance(wanted, Matcher):
        return wanted._types
    return (str,) if isinstance(wanted, re.Pattern) else (object,)


def _may_be_a_key(wanted: object) -> bool:
    is_a_test = callable(wanted) or isinstance(wanted, re.Pattern)
    return is_a_test and issubclass(str, _types_for(wanted))
