"""Finds the items of a list by their merge keys."""

from collections.abc import Hashable

from manifest_fixups._data import JsonValue
from manifest_fixups._errors import EditError
from manifest_fixups.kube._schema.node import Schema


class KeyedItems:
    """A growing list, in which an item is found without trying every other."""

    def __init__(self, items: list[JsonValue], schema: Schema, path: str) -> None:
        self.items: list[JsonValue] = []
        self._path, self._keys = path, schema.merge_keys or ()
        self._defaults = {key: schema.items.child(key).default for key in self._keys}
        self._by_keys: dict[tuple[str, ...], dict[Hashable, list[int]]] = {}
        for item in items:
            self.append(item)

    def append(self, item: JsonValue) -> int:
        self.items.append(item)
        for keys, table in self._by_keys.items():
            table.setdefault(self._identity(item, keys), []).append(len(self.items) - 1)
        return len(self.items) - 1

    def find(self, wanted: JsonValue) -> list[int]:
        for key in self._keys:
            if not isinstance(wanted, dict) or (key not in wanted and self._defaults[key] is None):
                raise EditError(f"an item of {self._path} lacks its merge key {key!r}")
        if (exact := self._agreeing(wanted, self._keys)) or not self._keys:
            return exact
        # A port without a protocol means the TCP one, or else the only one of that number.
        given = tuple(key for key in self._keys if key in wanted)
        loose = self._agreeing(wanted, given) if given else []
        return loose if len(loose) == 1 else []

    def _agreeing(self, wanted: JsonValue, keys: tuple[str, ...]) -> list[int]:
        if keys not in self._by_keys:
            table = self._by_keys[keys] = {}
            for index, item in enumerate(self.items):
                table.setdefault(self._identity(item, keys), []).append(index)
        return self._by_keys[keys].get(self._identity(wanted, keys), [])

    def _identity(self, item: JsonValue, keys: tuple[str, ...]) -> Hashable:
        if keys and isinstance(item, dict):
            return tuple(_hashable(item.get(key, self._defaults[key])) for key in keys)
        return _hashable(item)


def _hashable(value: JsonValue) -> Hashable:
    if isinstance(value, dict):
        return frozenset((key, _hashable(item)) for key, item in value.items())
    return ("list", *map(_hashable, value)) if isinstance(value, list) else repr(value)
