"""Something in an object that the API server would not accept."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from manifest_fixups._data import JsonObject, JsonPath, JsonValue
from manifest_fixups._typos import meant_by
from manifest_fixups.kube._schema.node import Schema

Sort: TypeAlias = Literal["type", "value", "unknown", "repeated", "null", "dropped", "unchecked"]


@dataclass(frozen=True)
class Problem:
    """The `path` of a field, and a `message` that completes a sentence about it.

    The message never quotes the value. The server refuses the `sort`s "type" and "value". An
    "unknown" field may be newer than this package, only server-side apply refuses a "repeated"
    item or a "null", a "dropped" field needs a feature gate, and "unchecked" gives no verdict.
    An unknown field that `is_a_slip` away from a known one is a typo, and is not newer.
    """

    path: JsonPath
    message: str
    sort: Sort = "value"
    is_a_slip: bool = False


def wrong_type(path: JsonPath, wanted: str, value: JsonValue) -> Problem:
    needs_quotes = wanted == "a string" and type(value) in (int, float, bool)
    advice = ", so it needs quotes" if needs_quotes else ""
    return Problem(path, f"must be {wanted}{advice}", "type")


def unknown_field(path: JsonPath, known: Iterable[str]) -> Problem:
    from difflib import get_close_matches

    key, known = str(path[-1]), list(known)
    meant = meant_by(re.sub("[-_]", "", key), known)
    near = [meant] if meant else get_close_matches(key, known, n=1)
    advice = "".join(f" (did you mean {each}?)" for each in near)
    words = f"is no known field{advice}, so the server refuses or drops it"
    return Problem(path, words, "unknown", is_a_slip=bool(meant))


def repeated_items(
    items: list[JsonValue], schema: Schema, path: JsonPath, sort: Sort
) -> Iterator[Problem]:
    keys, seen = schema.unique_keys or (), set()
    for index, item in enumerate(items):
        if keys and type(item) is dict:
            item = [_key_of(item, key, schema.items) for key in keys]
        identity = json.dumps(item, sort_keys=True)
        if identity in seen:
            words = f"has the same {' and '.join(keys) or 'value'} as an earlier item"
            yield Problem((*path, index), words, sort)
        seen.add(identity)


def _key_of(item: JsonObject, key: str, schema: Schema) -> JsonValue:
    return schema.child(key).default if item.get(key) in (None, "") else item[key]
