"""The JSON Schema of fixups.yaml, for editors."""

from __future__ import annotations

from typing import Any

from pydantic.json_schema import models_json_schema

from manifest_fixups.config._file import FixupsFile
from manifest_fixups.config._steps import STEPS, Section


def config_schema() -> dict[str, Any]:
    models: list[type[Section]] = [FixupsFile, *STEPS.values()]
    _, schema = models_json_schema([(model, "validation") for model in models])
    definitions = schema["$defs"]
    top = definitions.pop("FixupsFile")
    options = {
        name: {"anyOf": [{"$ref": f"#/$defs/{model.__name__}"}, {"type": "null"}]}
        for name, model in STEPS.items()
    }
    # Any other name may be that of an installed package's transform.
    named = {"type": "object", "properties": options, "minProperties": 1, "maxProperties": 1}
    pasted = {
        "$ref": "#/$defs/PatchStep",
        "anyOf": [{"required": ["patch"]}, {"required": ["path"]}],
    }
    top["properties"]["transforms"] = {
        "type": ["array", "null"],
        "items": {"anyOf": [named, pasted]},
    }
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **top, "$defs": definitions}
