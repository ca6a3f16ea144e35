"""Where the API server tells a null from a key that is not there."""

from manifest_fixups._data import JsonObject, JsonPath, mapping_at
from manifest_fixups.kube._schema import table
from manifest_fixups.kube._schema.crds import schema_in
from manifest_fixups.kube._validate import PRESERVES, child_schema


def null_counts(body: JsonObject, path: JsonPath, crd: JsonObject | None) -> bool:
    """Whether a null at `path` of `body` is stored, as itself or as an empty string."""
    own_type = table.type_of(body["apiVersion"], body["kind"])
    if own_type or path[0] == "metadata":
        holder = table.shape_at(own_type or "core.v1.ConfigMap", path[:-1])
        return holder == "any" or (isinstance(holder, dict) and "map" in holder)
    if not (schema := schema_in(crd, body["apiVersion"])):
        return len(path) > 1  # Without its CRD, any part of a custom resource may keep one.
    for step in path:
        child = mapping_at(schema, "items") or child_schema(schema, str(step))
        if child is None:
            return bool(schema.get(PRESERVES))
        schema = child
    return bool(schema.get("nullable"))
