"""Makes objects that each set one more optional field of the newest schemas."""

import copy
from collections.abc import Iterator
from typing import Any

from manifest_fixups.kube._schema.schema import Schema
from manifest_fixups.kube._schema.schemas import schema_for

Path = tuple[str | int, ...]
_SCALARS = {
    "string": "word",
    "boolean": True,
    "int32": 1,
    "int64": 1,
    "double": 1.5,
    "int-or-string": 1,
    "quantity": "1",
    "byte": "d29yZA==",
    "time": "2030-01-31T12:00:00Z",
    "microtime": "2030-01-31T12:00:00.000000Z",
    "any": {},
}
# These are no part of a manifest, are the same in all kinds, or have no end.
_LEFT_OUT = ("status", "ephemeralContainers", "metadata", "openAPIV3Schema")
# A pod spec has most of all fields, so only these kinds get those of theirs.
_WITH_POD_FIELDS = ("Pod", "StatefulSet")


def least_values(schema: Schema) -> list[Any]:
    """Return the smallest value that a schema allows, or the first few of a choice."""
    if schema.type == "array":
        return [[value] for value in least_values(schema.items)]
    if "additionalProperties" in schema.keywords:
        return [{"cpu": least_values(schema.others)[0]}]
    if schema.type == "object":
        # A container's image is optional only in the schema.
        keys = [*schema.listed("required"), *["image"] * ("imagePullPolicy" in schema.properties)]
        return [{key: least_values(schema.child(key))[0] for key in keys}]
    return (
        [True, False]
        if schema.type == "boolean"
        else schema.listed("enum")[:8] or [_SCALARS[schema.type]]
    )


def _additions(value: Any, schema: Schema, path: Path) -> Iterator[tuple[Path, Any]]:
    """Yield the path of each field that a value lacks, with the value once that is set."""
    if isinstance(value, list) and value:
        for place, first in _additions(value[0], schema.items, (*path, 0)):
            yield place, [first, *value[1:]]
    elif isinstance(value, dict):
        for key in schema.properties:
            if key in _LEFT_OUT:
                continue
            child = schema.child(key)
            if key not in value:
                yield from (((*path, key), value | {key: least}) for least in least_values(child))
            for place, own in _additions(
                value.get(key, least_values(child)[0]), child, (*path, key)
            ):
                yield place, value | {key: own}


def with_each_optional_field(body: dict[str, Any]) -> Iterator[tuple[Path, dict[str, Any]]]:
    if schema := schema_for(body):
        for path, more in _additions(body, schema, ()):
            if "template" not in path or body["kind"] in _WITH_POD_FIELDS:
                yield path, copy.deepcopy(more)
