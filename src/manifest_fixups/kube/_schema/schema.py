"""What may stand at one place of a built-in object or a custom resource.

A type is written in OpenAPI's keywords, with two short forms. A schema that has only a `type` is
that word alone. And a `type` may be a scalar such as "int32" or "quantity", or the name of another
row, which has dots in it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, reduce

from manifest_fixups._data import JsonObject, JsonValue, mapping_at

PRESERVES = "x-kubernetes-preserve-unknown-fields"


class Schema:
    """What may stand at one place of an object.

    A CRD is a user's data too, so a keyword of the wrong type is passed over.

    Args:
        keywords: Those of OpenAPI.
        is_built_in: Whether the place is within Kubernetes' own types, which Go's rules decode.
        exists: False for a place that the schema around it does not have.
        types: Gives a built-in type by its name. By default only scalars are known.
    """

    def __init__(
        self,
        keywords: JsonObject,
        is_built_in: bool = False,
        exists: bool = True,
        types: Callable[[str], Schema] | None = None,
    ) -> None:
        self._types = types or _scalar
        self.keywords, self.is_built_in, self.exists = keywords, is_built_in, exists
        self.properties = mapping_at(keywords, "properties")
        self.default: JsonValue = keywords.get("default")
        takes_both = keywords.get("x-kubernetes-int-or-string")
        self.type = "int-or-string" if takes_both else str(keywords.get("type") or "any")
        self._children: dict[str, Schema] = {}

    def child(self, step: str | int) -> Schema:
        """Return the schema of a mapping's entry, or of a list's item for an index, "*" or "-"."""
        if isinstance(step, str) and step in self.properties:
            if step not in self._children:
                self._children[step] = self._read(self.properties[step])
            return self._children[step]
        is_index = isinstance(step, int) or step in ("*", "-") or step.isdigit()
        return self.items if is_index and "items" in self.keywords else self.others

    def at(self, path: Iterable[str | int]) -> Schema:
        return reduce(Schema.child, path, self)

    def listed(self, keyword: str) -> list[JsonValue]:
        given = self.keywords.get(keyword)
        return given if isinstance(given, list) else []

    def with_fields(self, fields: Mapping[str, Schema], is_built_in: bool = False) -> Schema:
        """Return a copy in which these fields have other schemas."""
        known = {name: self.child(name) for name in self.properties} | dict(fields)
        copy = Schema({**self.keywords, "properties": known}, is_built_in, types=self._types)
        copy.others = self.others
        return copy

    @cached_property
    def items(self) -> Schema:
        items = self.keywords.get("items", {})
        if self.keywords.get(PRESERVES) and isinstance(items, dict):
            items = {**items, PRESERVES: True}
        return self._read(items)

    @cached_property
    def others(self) -> Schema:
        """The schema of the entries that `properties` does not name."""
        given = self.keywords.get("additionalProperties")
        if given is not True and given not in (None, False):
            return self._read(given)
        if self.is_built_in:
            return self if self.type == "any" else Schema({}, True, exists=False)
        return ANYTHING if given or self.keywords.get(PRESERVES) else _NOTHING

    @cached_property
    def unique_keys(self) -> tuple[str, ...] | None:
        """The keys in which a list's items must differ. A set has none, and any other list None."""
        if self.keywords.get("x-kubernetes-list-type") not in ("map", "set"):
            return None
        return tuple(map(str, self.listed("x-kubernetes-list-map-keys")))

    @cached_property
    def merge_keys(self) -> tuple[str, ...] | None:
        """The keys by which a patch finds a list's items. With None the list is replaced whole."""
        if not self.is_built_in:
            return self.unique_keys
        if "merge" not in self.patch_strategy:
            return None
        first: str = self.keywords.get("x-kubernetes-patch-merge-key", "")
        # kubectl goes by the first key alone, which confuses a TCP port with its UDP twin.
        has_protocol = "protocol" in (self.unique_keys or ())
        return (first, "protocol") if has_protocol else (first,) if first else ()

    @property
    def patch_strategy(self) -> str:
        return self.keywords.get("x-kubernetes-patch-strategy", "") if self.is_built_in else ""

    def _read(self, written: object) -> Schema:
        if isinstance(written, Schema):
            return written
        if not self.is_built_in:
            return Schema(written) if isinstance(written, dict) else _NOTHING
        if isinstance(written, str):
            return self._types(written)
        own = mapping_at(written)
        named = self._types(own.get("type", "any")).keywords
        return Schema({**own, **named}, True, types=self._types)


def _scalar(name: str) -> Schema:
    return Schema({"type": name}, True)


ANYTHING = Schema({PRESERVES: True, "nullable": True})
_NOTHING = Schema({}, exists=False)
