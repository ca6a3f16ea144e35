"""Narrows a selection, so that many targeted steps do not each visit every object."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Hashable, Iterable
from typing import TypeAlias

from manifest_fixups._model.resource import Resource
from manifest_fixups._model.selector import NAME_START, Lookup

Table: TypeAlias = dict[Hashable, set[int]]


class Index:
    """The keys of a manifest's objects by what they have in a field.

    A key stays under a former value until that value is next looked up.
    """

    def __init__(self, resources: dict[int, Resource], changed: set[int]) -> None:
        """Index the `resources`. Both arguments belong to the manifest, which updates them."""
        self._resources = resources
        self._changed = changed
        self._place = {key: place for place, key in enumerate(resources)}
        # A number and no itertools.count, which cannot be copied or pickled from Python 3.14 on.
        self._furthest = len(resources)
        self._tables: dict[str, Table] = {}
        self._names: list[str] = []  # all that the table of names has, sorted

    def add(self, resource: Resource, at_front: bool) -> None:
        self._furthest += 1
        self._place[resource.key] = -self._furthest if at_front else self._furthest
        self._changed.add(resource.key)

    def candidates(self, lookups: list[Lookup]) -> list[Resource]:
        """Return the objects that the most selective lookup finds, in the manifest's order."""
        # Working on copies lets several threads select at once.
        changed = self._changed.copy()
        for field, table in self._tables.copy().items():
            self._enter(table, field, changed)
        self._changed -= changed
        lookups = [
            ("name", [name for start in values for name in self._names_from(str(start))])
            if field == NAME_START
            else (field, values)
            for field, values in lookups
        ]

        def size(lookup: Lookup) -> int:
            return sum(len(self._table(lookup[0]).get(value, ())) for value in lookup[1])

        field, values = min(lookups, key=size)
        keys = {holder for value in values for holder in self._holders(field, value)}
        return [self._resources[key] for key in sorted(keys, key=self._place.__getitem__)]

    def _names_from(self, start: str) -> list[Hashable]:
        names, table = self._names, self._table("name")
        if len(names) != len(table):  # A table never loses a name, so equal sizes mean no news.
            names = self._names = sorted(map(str, table.copy()))
        end = bisect_right(names, start, key=lambda name: name[: len(start)])
        return [*names[bisect_left(names, start) : end]]

    def _holders(self, field: str, value: Hashable) -> set[int]:
        table = self._table(field)
        if not (once_held := table.get(value, set()).copy()):
            return once_held
        table[value] = {
            resource for resource in once_held if value in self._values(resource, field)
        }
        return table[value]

    def _table(self, field: str) -> Table:
        if field not in self._tables:
            table: Table = {}
            self._enter(table, field, self._resources)
            self._tables[field] = table
        return self._tables[field]

    def _enter(self, table: Table, field: str, keys: Iterable[int]) -> None:
        for key in keys:
            for value in self._values(key, field):
                table.setdefault(value, set()).add(key)

    def _values(self, key: int, field: str) -> Collection[Hashable]:
        if not (resource := self._resources.get(key)):
            return ()
        held = getattr(resource, field)
        return held.items() if field in ("labels", "annotations") else (held or "",)
