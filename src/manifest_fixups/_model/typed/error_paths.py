"""Where in the data one of pydantic's errors is, and what it says."""

from collections.abc import Sequence

from pydantic import ValidationError

from manifest_fixups._blame import place_of
from manifest_fixups._data import JsonPath, JsonValue
from manifest_fixups._errors import ModelError

_WORDS = {
    **dict.fromkeys(("greater_than", "greater_than_equal"), "is below its minimum"),
    **dict.fromkeys(("less_than", "less_than_equal"), "is above its maximum"),
    **dict.fromkeys(("too_short", "string_too_short"), "is too short"),
    **dict.fromkeys(("too_long", "string_too_long"), "is too long"),
    "string_pattern_mismatch": "does not match its pattern",
    "missing": "is required",
    "literal_error": "has none of the values that it may have",
    "no_such_attribute": "is no field of the model",
    "extra_forbidden": "is no field of the model",
}


def data_path(value: JsonValue, location: Sequence[str | int], problem: str = "") -> JsonPath:
    """Return the location of one of pydantic's errors as a path in the data."""
    path = []
    for step in location:
        in_list = isinstance(value, list) and isinstance(step, int)
        if in_list or (isinstance(value, dict) and step in value):
            value = value[step]
            path.append(step)
    return (*path, *location[-1:]) if problem == "missing" else tuple(path)


def described(problem: str) -> str:
    """Describe a type of pydantic error, whose own message could quote the value."""
    wanted = problem.removesuffix("_type").removesuffix("_parsing")
    if wanted != problem:
        return f"must be of type {'object' if wanted == 'model' else wanted}"
    return _WORDS.get(problem, f"is not valid ({problem})")


class _InvalidValue(ModelError, ValueError):
    """Whoever expects pydantic's own error as a ValueError still catches this one."""


def refuse_without_values(raised: BaseException) -> None:
    """Raise a ModelError in place of pydantic's error, which would quote the value."""
    if isinstance(raised, ValidationError):
        first = raised.errors()[0]
        field = ".".join(map(str, (raised.title, *first["loc"][:1])))
        raise _InvalidValue(f"{field} {described(first['type'])}, at {place_of(raised)}")
