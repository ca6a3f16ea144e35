"""Something in an object that the API server would not accept."""

from dataclasses import dataclass
from typing import Literal

from manifest_fixups._json import JsonPath


@dataclass(frozen=True)
class Problem:
    """The `path` of a field, and a `message` that completes a sentence about it.

    The message never quotes the value. `sort` tells a wrong type and an unknown field from other
    faults, and marks a list item that the server accepts, but that repeats another's key.
    """

    path: JsonPath
    message: str
    sort: Literal["type", "value", "unknown", "repeated"] = "value"
