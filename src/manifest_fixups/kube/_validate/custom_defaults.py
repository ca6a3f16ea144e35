"""What the API server does to a custom resource before it validates it."""

from manifest_fixups._data import JsonObject, JsonPath, JsonValue, mapping_at
from manifest_fixups.kube._schema import OBJECT_META
from manifest_fixups.kube._validate.built_in_schema import check_shape
from manifest_fixups.kube._validate.problem import Problem, unknown_field

PRESERVES = "x-kubernetes-preserve-unknown-fields"
EMBEDS = "x-kubernetes-embedded-resource"


def child_schema(schema: JsonObject, key: str) -> JsonObject | None:
    """The schema of a mapping's entry, or None if there is none for it."""
    own = mapping_at(schema, "properties").get(key)
    if isinstance(own, dict):
        return own
    further = schema.get("additionalProperties")
    return further if isinstance(further, dict) else {PRESERVES: True} if further else None


def as_stored(
    value: JsonValue, schema: JsonObject, path: JsonPath, found: list[Problem]
) -> JsonValue:
    """A copy without unknown fields and stray nulls, and with the defaults. Adds to `found`."""
    if isinstance(value, list) and schema.get("type") in ("array", None):
        items = mapping_at(schema, "items")
        items = {**items, PRESERVES: True} if schema.get(PRESERVES) else items
        return [
            as_stored(_or_default(item, items), items, (*path, index), found)
            for index, item in enumerate(value)
        ]
    if not isinstance(value, dict) or schema.get("type") not in ("object", None):
        return value
    properties, stored = mapping_at(schema, "properties"), {}
    defaults = {k: v["default"] for k, v in properties.items() if "default" in mapping_at(v)}
    for key, item in (defaults | value).items():
        if (not path or schema.get(EMBEDS)) and key in ("apiVersion", "kind", "metadata"):
            check_shape(item, OBJECT_META if key == "metadata" else "string", (*path, key), found)
            stored[key] = {} if item is None and key == "metadata" else item
        elif (child := child_schema(schema, key)) is not None:
            if (item := _or_default(item, child)) is not None or child.get("nullable"):
                stored[key] = as_stored(item, child, (*path, key), found)
        elif schema.get(PRESERVES):
            stored[key] = item
        else:
            found.append(unknown_field((*path, key), properties))
    return stored


def _or_default(value: JsonValue, schema: JsonObject) -> JsonValue:
    return schema.get("default") if value is None and not schema.get("nullable") else value
