"""The schemas of built-in kinds and of CRDs, behind one interface.

A type is written in OpenAPI's keywords, with two short forms. A schema that has only a `type` is
that word alone. And a `type` may be a scalar such as "int32" or "quantity", or the name of another
row, which has dots in it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property, reduce
from typing import TYPE_CHECKING

from manifest_fixups._data import JsonObject, JsonPath, JsonValue, mapping_at, mappings_at
from manifest_fixups.kube._api.kinds import group_kind, is_built_in

if TYPE_CHECKING:
    from manifest_fixups.kube._schema.table import SchemaTable

PRESERVES = "x-kubernetes-preserve-unknown-fields"
OBJECT_META, POD_SPEC = "meta.v1.ObjectMeta", "core.v1.PodSpec"


class Schema:
    """What may stand at one place of an object.

    A CRD is a user's data too, so a keyword of the wrong type is passed over.

    Args:
        keywords: Those of OpenAPI.
        is_built_in: Whether the place is within Kubernetes' own types, which Go's rules decode.
        exists: False for a place that the schema around it does not have.
        types: Gives a built-in type by its name. By default that has the fields of all releases.
    """

    def __init__(
        self,
        keywords: JsonObject,
        is_built_in: bool = False,
        exists: bool = True,
        types: Callable[[str], Schema] | None = None,
    ) -> None:
        self._types = types or built_in_type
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
        copy = Schema({**self.keywords, "properties": known}, is_built_in)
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


@cache
def shipped_table() -> SchemaTable:
    """Return the types of all releases together. Most runs never need them."""
    from manifest_fixups.kube._schema.table import SchemaTable

    return SchemaTable()


def built_in_type(name: str) -> Schema:
    """Return the schema of a type such as "core.v1.PodSpec", or of a scalar such as "int32"."""
    return shipped_table().schema(name)


ANYTHING = Schema({PRESERVES: True, "nullable": True})
_NOTHING = Schema({}, exists=False)


def api_versions_of(kind: str) -> list[str]:
    return shipped_table().api_versions_of(kind)


def version_in(crd: JsonObject | None, api_version: str) -> JsonObject:
    """Return a CRD's entry for an `api_version`, which may be given without its group."""
    versions = mappings_at(crd, ("spec", "versions", "*"))
    return next((v for v in versions if v.get("name") == api_version.rpartition("/")[2]), {})


def schema_in(crd: JsonObject | None, api_version: str) -> JsonObject:
    return mapping_at(version_in(crd, api_version), "schema", "openAPIV3Schema")


def schema_for(body: JsonObject, crd: JsonObject | None = None) -> Schema | None:
    """Return the schema of the object `body` from the table or its `crd`, or else None."""
    api_version = str(body.get("apiVersion"))
    if built_in := shipped_table().schema_of_kind(api_version, str(body.get("kind"))):
        return built_in
    keywords = schema_in(crd, api_version)
    return with_header(Schema(keywords)) if keywords else None


def nearest_schema(body: JsonObject, crd: JsonObject | None = None) -> Schema:
    """Return `schema_for`, or else that of a built-in kind's current version or of any object."""
    if found := schema_for(body, crd):
        return found
    group, kind = group_kind(body)
    current = [version for version in api_versions_of(kind) if version.endswith("/v1")]
    if current and is_built_in(group, kind):
        found = shipped_table().schema_of_kind(current[0], kind)
    return found or with_header(ANYTHING)


def with_header(own: Schema) -> Schema:
    """Return a schema with Kubernetes' own `apiVersion`, `kind` and `metadata`."""
    string = built_in_type("string")
    header = {"apiVersion": string, "kind": string, "metadata": built_in_type(OBJECT_META)}
    return own.with_fields(header)


def with_pod_lists(own: Schema) -> Schema:
    """Return a custom mapping's schema with the lists of a pod spec, so that they merge by key."""
    pod = built_in_type(POD_SPEC)
    lists = {name: pod.child(name) for name in pod.properties if pod.child(name).merge_keys}
    return own.with_fields(lists, is_built_in=True)


def is_quantity(body: JsonObject, path: JsonPath) -> bool:
    """Say whether the field at `path` is a quantity. In a custom kind its last two keys decide."""
    if schema := schema_for(body):
        return schema.at(path).type == "quantity"
    types = map(built_in_type, shipped_table().type_names)
    return any(schema.at(path[-2:]).type == "quantity" for schema in types)
