"""The generated table of Kubernetes' own types, for all releases or as one release has it.

A kind's row has its type, its first and last release, and whether it is served by default. A type's
row is its schema. That may also say which `releases` have a field, which `gates` it needs, and
which release brought its `newer values`.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import cache, cached_property
from importlib.resources import files
from typing import NamedTuple

from manifest_fixups._data import JsonObject
from manifest_fixups.kube._api.removed_apis import SAME_FIELDS
from manifest_fixups.kube._schema.schema import Schema


class KindRow(NamedTuple):
    type_name: str
    first: int
    last: int
    is_on_by_default: bool


class Gate(NamedTuple):
    """The `first` release that has a feature gate, and the one from which it is on by default."""

    first: int
    on_from: int | None


@cache
def _rows() -> dict[str, str]:
    text = files(__package__).joinpath("schemas.tsv").read_text("utf-8")
    return dict(line.split("\t") for line in text.splitlines())


@cache
def releases() -> range:
    """Return the minor releases that the table describes."""
    first, last = json.loads(_rows()["releases"])
    return range(first, last + 1)


@cache
def all_gates() -> dict[str, Gate]:
    return {name: Gate(*row) for name, row in json.loads(_rows()["gates"]).items()}


@cache
def all_kinds() -> dict[tuple[str, str], KindRow]:
    """Return the row of each apiVersion and kind that any release has."""
    rows = ((key.rpartition("/"), row) for key, row in _rows().items() if "/" in key)
    return {(key[0], key[2]): KindRow(*json.loads(row)) for key, row in rows}


class SchemaTable:
    """The types of the release `minor`, or without one those of all releases together.

    A type is parsed when it is first needed. Its schema then has the fields that the release lacks
    under the keyword `absent`, and those whose gate is off under `dropped`.
    """

    def __init__(
        self, minor: int | None = None, has_gate: Callable[[str], bool] = lambda _: True
    ) -> None:
        self._minor, self._has_gate = minor, has_gate
        self.api_versions_of = cache(self._api_versions_of)
        self.schema = cache(self._schema)

    @cached_property
    def kinds(self) -> list[tuple[str, str]]:
        return [kind for kind, row in all_kinds().items() if self._is_in(row.first, row.last)]

    @cached_property
    def type_names(self) -> list[str]:
        return [key for key in _rows() if "." in key and "/" not in key]

    def schema_of_kind(self, api_version: str, kind: str) -> Schema | None:
        """Return the schema of a kind that any release has."""
        if api_version in SAME_FIELDS:
            api_version = f"{api_version.partition('/')[0]}/{SAME_FIELDS[api_version]}"
        row = _rows().get(f"{api_version}/{kind}")
        return self.schema(KindRow(*json.loads(row)).type_name) if row else None

    def _is_in(self, first: int, last: int) -> bool:
        return self._minor is None or first <= self._minor <= last

    def _api_versions_of(self, kind: str) -> list[str]:
        return [api_version for api_version, known in self.kinds if known == kind]

    def _schema(self, name: str) -> Schema:
        row = self._in_this_release(json.loads(_rows()[name])) if "." in name else {"type": name}
        return Schema(row, True, types=self.schema)

    def _in_this_release(self, row: JsonObject) -> JsonObject:
        fields = row["properties"]
        for field, (first, last) in row.pop("releases", {}).items():
            if not self._is_in(first, last):
                del fields[field]
                is_newer = first > (self._minor or 0)
                words = f"from 1.{first} on" if is_newer else f"up to 1.{last}"
                row.setdefault("absent", {})[field] = words
        for field, gate in row.pop("gates", {}).items():
            if field in fields and not self._has_gate(gate):
                row.setdefault("dropped", {})[field] = gate
        for field, firsts in row.pop("newer values", {}).items():
            holder = fields[field].get("items", fields[field])
            last = releases()[-1]
            holder["enum"] = [v for v in holder["enum"] if self._is_in(firsts.get(v, 0), last)]
        return row
