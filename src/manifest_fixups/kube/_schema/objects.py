"""Finds the schema of a whole object, and of the parts that every kind may have."""

from manifest_fixups._data import JsonObject, JsonPath, mapping_at, mappings_at
from manifest_fixups.kube._api.kinds import group_kind
from manifest_fixups.kube._api.scope_tables import is_built_in
from manifest_fixups.kube._schema.node import ANYTHING, Schema, built_in_type
from manifest_fixups.kube._schema.table import api_versions_of, type_names, type_of

OBJECT_META, POD_SPEC = "meta.v1.ObjectMeta", "core.v1.PodSpec"


def version_in(crd: JsonObject | None, api_version: str) -> JsonObject:
    """`api_version` may be given with or without its group."""
    versions = mappings_at(crd, ("spec", "versions", "*"))
    return next((v for v in versions if v.get("name") == api_version.rpartition("/")[2]), {})


def schema_in(crd: JsonObject | None, api_version: str) -> JsonObject:
    return mapping_at(version_in(crd, api_version), "schema", "openAPIV3Schema")


def schema_for(body: JsonObject, crd: JsonObject | None = None) -> Schema | None:
    """That of the object `body`, by the table or else by its `crd`. None if neither has one."""
    api_version = str(body.get("apiVersion"))
    if name := type_of(api_version, str(body.get("kind"))):
        return built_in_type(name)
    keywords = schema_in(crd, api_version)
    return with_header(Schema(keywords)) if keywords else None


def nearest_schema(body: JsonObject, crd: JsonObject | None = None) -> Schema:
    """Failing `schema_for`, that of a built-in kind's current version, or of any object."""
    if found := schema_for(body, crd):
        return found
    group, kind = group_kind(body)
    current = [each for each in api_versions_of(kind) if each.endswith("/v1")]
    if current and is_built_in(group, kind):
        return built_in_type(str(type_of(current[0], kind)))
    return with_header(ANYTHING)


def with_header(own: Schema) -> Schema:
    """Whatever a CRD says, these fields of an object are Kubernetes' own."""
    string = built_in_type("string")
    header = {"apiVersion": string, "kind": string, "metadata": built_in_type(OBJECT_META)}
    return own.with_fields(header)


def with_pod_lists(own: Schema) -> Schema:
    """For a mapping in a custom resource that has containers, and may have other fields too."""
    pod = built_in_type(POD_SPEC)
    lists = {name: pod.child(name) for name in pod.properties if pod.child(name).merge_keys}
    return own.with_fields(lists, is_built_in=True)


def is_quantity(body: JsonObject, path: JsonPath) -> bool:
    """A custom kind may hold any of Kubernetes' types, so there the path's end has to tell."""
    if schema := schema_for(body):
        return schema.at(path).type == "quantity"
    return any(built_in_type(name).at(path[-2:]).type == "quantity" for name in type_names())
