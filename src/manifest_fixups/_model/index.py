"""Narrows a selection, so that many targeted steps do not each visit every object."""

from __future__ import annotations

from itertools import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable, Iterable
    from typing import TypeAlias

    from manifest_fixups._model.resource import Resource
    from manifest_fixups._model.selector import Demand

    Table: TypeAlias = dict[Hashable, set[int]]


class Index:
    """The ids of a manifest's objects by what they have, or once had, in a field.

    Nothing is ever taken out: the selector has the last word on each candidate.
    """

    def __init__(self, resources: dict[int, Resource], changed: set[int]) -> None:
        """Both are the manifest's own, and go on changing."""
        self._resources = resources
        self._changed = changed
        self._places = count()
        self._place = dict(zip(resources, self._places, strict=False))
        self._tables: dict[str, Table] = {}

    def append(self, resource: Resource) -> None:
        self._place[id(resource)] = next(self._places)
        self._changed.add(id(resource))

    def candidates(self, demands: list[Demand]) -> list[Resource]:
        """Those that may meet the rarest demand, in order."""
        changed = self._changed.copy()  # copies, so that several threads may select at once
        for field, table in self._tables.copy().items():
            self._enter(table, field, changed)
        self._changed -= changed
        holders = (
            [self._table(field).get(value, set()) for value in values] for field, values in demands
        )
        rarest = set[int]().union(*min(holders, key=lambda sets: sum(map(len, sets))))
        ids = sorted(filter(self._resources.__contains__, rarest), key=self._place.__getitem__)
        return [self._resources[each] for each in ids]

    def _table(self, field: str) -> Table:
        if field not in self._tables:
            table: Table = {}
            self._enter(table, field, self._resources)
            self._tables[field] = table
        return self._tables[field]

    def _enter(self, table: Table, field: str, ids: Iterable[int]) -> None:
        is_mapping = field in ("labels", "annotations")
        for each in ids:
            if resource := self._resources.get(each):
                held = getattr(resource, field)
                for value in held.items() if is_mapping else (held or "",):
                    table.setdefault(value, set()).add(each)
