"""A cursor into an object, with which rules read like the API server's, and what they find.

A value of the wrong type is the schema's business, and a placeholder may yet become anything. To
a rule, both look like a value that is set and has nothing wrong with it.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, TypeAlias

from manifest_fixups._data import JsonObject, JsonPath, JsonValue
from manifest_fixups._typos import meant_by, nearest
from manifest_fixups.kube._api.names import is_placeholder
from manifest_fixups.kube._api.quantities import parse_quantity
from manifest_fixups.kube._cluster import DEFAULT_CLUSTER, Cluster
from manifest_fixups.kube._schema.schema import Schema
from manifest_fixups.kube._validate.forms import Form

Sort: TypeAlias = Literal[
    "type", "value", "pods", "unknown", "repeated", "null", "dropped", "unchecked"
]
INT32_MAX = 2**31 - 1


@dataclass(frozen=True)
class Problem:
    """The `path` of a field, and a `message` that completes a sentence about it.

    The message never quotes the value. The server refuses the `sort`s "type" and "value". An
    older one accepts a problem of "pods", and refuses the pods later. An "unknown" field may be
    newer than this package, only server-side apply refuses a "repeated" item or a "null", a
    "dropped" field is not stored, and "unchecked" gives no verdict.
    An unknown field that `is_a_slip` away from a known one is a typo, and is not newer.
    `nearest_field` is the known field that is most like an unknown one, if any is.
    """

    path: JsonPath
    message: str
    sort: Sort = "value"
    is_a_slip: bool = False
    nearest_field: str | None = None


def wrong_type(path: JsonPath, wanted: str, value: JsonValue) -> Problem:
    needs_quotes = wanted == "a string" and type(value) in (int, float, bool)
    advice = ", so it needs quotes" if needs_quotes else ""
    return Problem(path, f"must be {wanted}{advice}", "type")


def unknown_field(path: JsonPath, known: Iterable[str]) -> Problem:
    key, known = str(path[-1]), list(known)
    meant = meant_by(re.sub("[-_]", "", key), known)
    near = meant or nearest(key, known)
    advice = f" (did you mean {near}?)" if near else ""
    words = f"is no known field{advice}, so the server refuses or drops it"
    return Problem(path, words, "unknown", is_a_slip=bool(meant), nearest_field=near)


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


class Field:
    """A place in an object. Only the topmost one is given the `cluster`."""

    __slots__ = ("_cluster", "key", "parent", "problems", "value")

    def __init__(
        self,
        value: JsonValue,
        problems: list[Problem],
        parent: Field | None = None,
        key: str | int = "",
        cluster: Cluster = DEFAULT_CLUSTER,
    ) -> None:
        self.value, self.problems, self.parent, self.key = value, problems, parent, key
        self._cluster = cluster

    def __getitem__(self, key: str) -> Field:
        value = self.value.get(key) if type(self.value) is dict else None
        return Field(value, self.problems, self, key)

    def __iter__(self) -> Iterator[Field]:
        """Yield the items of a list."""
        for index, item in enumerate(self.value if type(self.value) is list else ()):
            yield Field(item, self.problems, self, index)

    def __bool__(self) -> bool:
        """Say whether the field is set. Go cannot tell "" or [] from unset, but it can tell {}."""
        return self.value is not None and self.value != "" and self.value != []

    def entries(self) -> Iterator[Field]:
        """Yield the values of a mapping."""
        return (self[key] for key in (self.value if type(self.value) is dict else ()))

    def given(self, *keys: str) -> list[Field]:
        """Return those of these fields that are set."""
        present = self.value if type(self.value) is dict else ()
        return [field for key in keys if key in present and (field := self[key])]

    @property
    def path(self) -> JsonPath:
        return (*self.parent.path, self.key) if self.parent is not None else ()

    @property
    def cluster(self) -> Cluster:
        return self.parent.cluster if self.parent is not None else self._cluster

    @property
    def text(self) -> str | None:
        return self.value if type(self.value) is str and not is_placeholder(self.value) else None

    @property
    def number(self) -> int | None:
        return self.value if type(self.value) is int else None

    @property
    def amount(self) -> Decimal | None:
        return parse_quantity(self.value)

    @property
    def is_unknown(self) -> bool:
        """Whether it, or something around it, is a placeholder."""
        if self.value is None and self.parent is not None:
            return self.parent.is_unknown
        return is_placeholder(self.value)

    def fail(self, message: str) -> None:
        if not self.is_unknown:
            self.problems.append(Problem(self.path, message))

    def required(self, condition: str = "") -> Field:
        if not self:
            self.fail(f"is required {condition}".strip())
        return self

    def forbidden(self, condition: str) -> None:
        if self:
            self.fail(f"may not be set {condition}")

    def dropped(self, condition: str) -> None:
        if self and not self.is_unknown:
            self.problems.append(Problem(self.path, f"is dropped {condition}", "dropped"))

    def needs_gate(self, gate: str, *values: JsonValue) -> Field:
        """Refuse these `values` while a feature gate is off."""
        if self.value in values and not self.cluster.has_gate(gate):
            self.fail(f"has a value that needs the feature gate {gate}")
        return self

    def fits_unless(self, gate: str, form: Form) -> Field:
        """Require a stricter `form` while a feature gate is off."""
        if (text := self.text) and not form.holds(text) and not self.cluster.has_gate(gate):
            self.fail(f"must be {form.words}, unless the feature gate {gate} is on")
        return self

    def fits(self, form: Form, *, even_empty: bool = False) -> Field:
        if (text := self.text) is not None and (text or even_empty) and not form.holds(text):
            self.fail(f"must be {form.words}")
        return self

    def keys_fit(self, form: Form) -> None:
        for entry in self.entries():
            if not form.holds(str(entry.key)):
                self.problems.append(Problem(entry.path, f"must have as its key {form.words}"))

    def one_of(self, *choices: str, even_empty: bool = False) -> Field:
        if (text := self.text) is not None and (text or even_empty) and text not in choices:
            self.fail(f"must be one of {', '.join(choices)}")
        return self

    def between(self, least: int, most: int | None = None) -> Field:
        number = self.number
        if number is not None and (number < least or (most is not None and number > most)):
            self.fail(
                f"must be at least {least}" if most is None else f"must be from {least} to {most}"
            )
        return self

    def at_most(self, items: int) -> Field:
        if type(self.value) is list and len(self.value) > items:
            self.fail(f"must have at most {items} items")
        return self

    def exactly_one(self, *keys: str) -> None:
        if type(self.value) is dict and len(self.given(*keys)) != 1:
            self.fail(f"must have exactly one of {', '.join(keys)}")

    def at_most_one(self, *keys: str) -> None:
        if len(both := self.given(*keys)) > 1:
            both[1].fail(f"may not be set together with {both[0].key}")

    def unique(self, *keys: str, default: JsonValue = None) -> None:
        """Require that no two items of this list have the same values under these keys."""

        def identity(item: Field) -> Hashable:
            values = [item[key].value or default for key in keys] if keys else [item.value]
            return repr(values) if values[0] != default or not keys else None

        no_repeats(self, identity, " and ".join(keys) or "value")

    def names(self) -> Collection[object]:
        """Return the names of a list's items. If one is a placeholder, any name counts as there."""
        names = [item["name"].value for item in self]
        return _Anything() if self.is_unknown or any(map(is_placeholder, names)) else names


def no_repeats(items: Iterable[Field], identity: Callable[[Field], Hashable], what: str) -> None:
    seen = set()
    for item in items:
        if (key := identity(item)) is not None:
            if key in seen:
                item.fail(f"has the same {what} as an earlier item")
            seen.add(key)


class _Anything(frozenset[object]):
    def __contains__(self, _: object) -> bool:
        return True
