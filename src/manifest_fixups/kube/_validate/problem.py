"""Something in an object that the API server would not accept."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from manifest_fixups._data import JsonPath, JsonValue


@dataclass(frozen=True)
class Problem:
    """The `path` of a field, and a `message` that completes a sentence about it.

    The message never quotes the value. The server refuses the `sort`s "type" and "value". An
    "unknown" field may be newer than this package, a "repeated" item is refused only by
    server-side apply, a "dropped" field needs a feature gate, and "unchecked" gives no verdict.
    """

    path: JsonPath
    message: str
    sort: Literal["type", "value", "unknown", "repeated", "dropped", "unchecked"] = "value"


def wrong_type(path: JsonPath, wanted: str, value: JsonValue) -> Problem:
    needs_quotes = wanted == "a string" and type(value) in (int, float, bool)
    return Problem(path, f"must be {wanted}" + ", so it needs quotes" * needs_quotes, "type")


def unknown_field(path: JsonPath, known: Iterable[str]) -> Problem:
    from difflib import get_close_matches

    near = "".join(f" (did you mean {n}?)" for n in get_close_matches(str(path[-1]), known, n=1))
    return Problem(path, f"is no known field{near}, so the server refuses or drops it", "unknown")
