"""The JSON Schema of fixups.yaml, for editors."""

from pydantic.json_schema import models_json_schema

from manifest_fixups._data import JsonObject
from manifest_fixups.config._file import file_model
from manifest_fixups.config._steps import BUILT_IN_STEPS, find_step


def config_schema() -> JsonObject:
    models = [file_model(), *(find_step(name).options for name in BUILT_IN_STEPS)]
    definitions = models_json_schema([(model, "validation") for model in models])[1]["$defs"]
    top = definitions.pop("FixupsFile")
    steps = {
        name: {"anyOf": [{"$ref": f"#/$defs/{name}"}, {"type": "null"}]} for name in BUILT_IN_STEPS
    }
    # Any other name may be that of an installed package's step.
    named = {"type": "object", "properties": steps, "minProperties": 1, "maxProperties": 1}
    pasted = {"$ref": "#/$defs/patch", "anyOf": [{"required": ["patch"]}, {"required": ["path"]}]}
    top["properties"]["transforms"] = {
        "type": ["array", "null"],
        "items": {"anyOf": [named, pasted]},
    }
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **top, "$defs": definitions}
