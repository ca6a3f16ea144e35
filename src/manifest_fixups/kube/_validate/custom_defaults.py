"""What the API server does to a custom resource before it validates it."""

from manifest_fixups._data import JsonPath, JsonValue
from manifest_fixups.kube._schema.node import ANYTHING, Schema
from manifest_fixups.kube._schema.objects import with_header
from manifest_fixups.kube._validate.built_in_schema import check_shape
from manifest_fixups.kube._validate.problem import Problem, unknown_field

EMBEDS = "x-kubernetes-embedded-resource"


def with_defaults(
    value: JsonValue, schema: Schema, path: JsonPath, found: list[Problem]
) -> JsonValue:
    """A copy without unknown fields and stray nulls, and with the defaults. Adds to `found`."""
    if schema is ANYTHING:
        return value
    if isinstance(value, list) and schema.type in ("array", "any"):
        return [
            with_defaults(_or_default(item, schema.items), schema.items, (*path, index), found)
            for index, item in enumerate(value)
        ]
    if not isinstance(value, dict) or schema.type not in ("object", "any"):
        return value
    if not path or schema.keywords.get(EMBEDS):
        schema = with_header(schema)
    defaults = {key: schema.child(key).default for key in schema.properties}
    defaults = {key: default for key, default in defaults.items() if default is not None}
    stored = {}
    for key, given in (defaults | value).items():
        child = schema.child(key)
        item = _or_default(given, child)
        if not child.exists:
            found.append(unknown_field((*path, key), schema.properties))
        elif child.is_built_in:
            check_shape(item, child, (*path, key), found)
            stored[key] = {} if item is None and key == "metadata" else item
        elif item is not None or child.keywords.get("nullable"):
            stored[key] = with_defaults(item, child, (*path, key), found)
        elif child.type != "any" and path[:1] != ("status",):
            found.append(Problem((*path, key), "is null, which server-side apply refuses", "null"))
    return stored


def _or_default(value: JsonValue, schema: Schema) -> JsonValue:
    return schema.default if value is None and not schema.keywords.get("nullable") else value
