"""One pydantic model both announces a plugin's parameters and reads them."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from manifest_fixups._data import JsonObject
from manifest_fixups._errors import ConfigError
from manifest_fixups._yaml.scalars import as_text
from manifest_fixups.options import suggestion

Model = TypeVar("Model", bound=BaseModel)


def announce(model: type[BaseModel]) -> list[JsonObject]:
    """Return what the dynamic parameters command prints for the pydantic `model`, as data."""
    schema, announcements = model.model_json_schema(), []
    for name, field in schema["properties"].items():
        shape = _shape(schema, name)
        collection = {"array": "array", "object": "map"}.get(shape.get("type", ""), "string")
        choices = f" One of: {', '.join(map(as_text, shape['enum']))}." if "enum" in shape else ""
        item_types = {"boolean": "boolean", "integer": "number", "number": "number"}
        entry = {
            "name": name,
            "title": field.get("title", name),
            "tooltip": (field.get("description", "") + choices).strip(),
            "required": name in schema.get("required", ()),
            "itemType": item_types.get(shape.get("type", ""), "string"),
            "collectionType": collection,
        }
        default = field.get("default")
        if isinstance(default, dict):
            entry["map"] = {key: as_text(value) for key, value in default.items()}
        elif isinstance(default, list):
            entry["array"] = list(map(as_text, default))
        elif default is not None:
            entry["string"] = as_text(default)
        announcements.append(entry)
    return announcements


@cache
def _schema_of(model: type[BaseModel]) -> JsonObject:
    return model.model_json_schema()


def read_parameters(model: type[Model], given: Mapping[str, object]) -> Model:
    """Validate the `given` parameters with `model`. An empty one is unset, an unknown one wrong."""
    schema = _schema_of(model)
    for name in given.keys() - schema["properties"].keys():
        if model.model_config.get("extra") not in ("allow", "ignore"):
            raise ConfigError(
                f"unknown parameter {name!r}; {suggestion(name, schema['properties'])}"
            )
    try:
        return model.model_validate({name: value for name, value in given.items() if value != ""})
    except ValidationError as error:
        problem = error.errors()[0]
    name = str(problem["loc"][0]) if problem["loc"] else ""
    if problem["type"] == "missing":
        raise ConfigError(f"the parameter {name} is required")
    if problem["type"] in ("value_error", "assertion_error") or name not in schema["properties"]:
        raise ConfigError(f"the parameter {name} is not valid: {problem['msg']}")
    shape = _shape(schema, name)
    kinds = {"boolean": "true or false", "array": "an array", "object": "a map"}
    wanted = f"one of {', '.join(map(as_text, shape['enum']))}" if "enum" in shape else None
    wanted = wanted or kinds.get(shape.get("type", ""))
    raise ConfigError(
        f"the parameter {name} "
        + (f"must be {wanted}" if wanted else f"is not valid: {problem['msg']}")
    )


def _shape(schema: JsonObject, name: str) -> JsonObject:
    """Return a field's JSON Schema, without its "or None" and with its reference resolved."""
    field = schema["properties"][name]
    shape: JsonObject = next(s for s in field.get("anyOf", [field]) if s.get("type") != "null")
    return schema["$defs"][shape["$ref"].rpartition("/")[2]] if "$ref" in shape else shape
