"""Finds the schema of an object, among the built-in types or in its CRD."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from manifest_fixups._data import JsonObject, JsonPath, mapping_at, mappings_at
from manifest_fixups.kube._api.kinds import group_kind, is_built_in
from manifest_fixups.kube._schema.schema import ANYTHING, Schema

if TYPE_CHECKING:
    from manifest_fixups.kube._schema.table import SchemaTable

OBJECT_META, POD_SPEC = "meta.v1.ObjectMeta", "core.v1.PodSpec"


@cache
def shipped_table() -> SchemaTable:
    """Return the types of all releases together. Most runs never need them."""
    from manifest_fixups.kube._schema.table import SchemaTable

    return SchemaTable()


def built_in_type(name: str) -> Schema:
    """Return the schema of a type such as "core.v1.PodSpec", or of a scalar such as "int32"."""
    return shipped_table().schema(name)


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
