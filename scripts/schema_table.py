"""Turns an API server's OpenAPI into the compact table that `check` reads.

Each line is a name, a tab and JSON, so that a reader parses only the types that it meets.
`kube/_schema_table.py` explains the JSON.
"""

import json
from typing import Any

# OpenAPI calls these required, but the server fills them in, or is content with their zero value.
NOT_REQUIRED = {
    *("HTTPHeader.value", "Sysctl.value", "SleepAction.seconds", "RoleRef.apiGroup"),
    *("PriorityClass.value", "LimitRangeSpec.limits", "ControllerRevision.revision"),
    *("PreferredSchedulingTerm.preference", "PodFailurePolicy.rules", "TokenRequest.audience"),
    *("PodFailurePolicyOnPodConditionsPattern.status", "CSIDriver.spec", "CSINode.spec"),
    *("CSINodeSpec.drivers", "EndpointSlice.endpoints", "Event.involvedObject"),
    *("CustomResourceDefinitionVersion.served", "CustomResourceDefinitionVersion.storage"),
    *("TypedLocalObjectReference.kind", "TypedLocalObjectReference.name"),
}
# Newer servers take more values here, and the rules written by hand know them.
OPEN_ENUMS = {"Toleration.operator"}
SCALARS = {
    "Quantity": "quantity",
    "IntOrString": "int-or-string",
    "Time": "time",
    "MicroTime": "time",
}


def schema_table(schemas: dict[str, Any], version: str) -> str:
    rows: dict[str, Any] = {"version": version}
    for name, schema in sorted(schemas.items()):
        if "properties" not in schema or name.endswith("List"):
            continue
        rows[_short(name)] = _type(name.rpartition(".")[2], schema, schemas)
        kinds = schema.get("x-kubernetes-group-version-kind", [])
        for kind in kinds if "metadata" in schema["properties"] and len(kinds) == 1 else ():
            key = "/".join(filter(None, (kind["group"], kind["version"], kind["kind"])))
            rows[key] = _short(name)
    return "".join(f"{k}\t{json.dumps(v, separators=(',', ':'))}\n" for k, v in rows.items())


def _short(name: str) -> str:
    return ".".join(name.split(".")[-3:])


def _type(name: str, schema: dict[str, Any], schemas: dict[str, Any]) -> dict[str, Any]:
    fields = {
        field: "string" if f"{name}.{field}" in OPEN_ENUMS else _shape(each, schemas)
        for field, each in schema["properties"].items()
    }
    required = [each for each in schema.get("required", ()) if f"{name}.{each}" not in NOT_REQUIRED]
    return {"fields": fields, "required": required} if required else {"fields": fields}


def _shape(schema: dict[str, Any], schemas: dict[str, Any]) -> Any:
    if target := schema.get("allOf", [schema])[0].get("$ref"):
        name = target.rpartition("/")[2]
        if "properties" in schemas[name]:
            return _short(name)
        return SCALARS.get(name.rpartition(".")[2], "any")
    if "enum" in schema:
        return {"enum": schema["enum"]}
    if schema["type"] == "array":
        keys = schema.get("x-kubernetes-list-map-keys")
        keys = [] if schema.get("x-kubernetes-list-type") == "set" else keys
        items = {"list": _shape(schema["items"], schemas)}
        return items if keys is None else items | {"keys": keys}
    if schema["type"] == "object":
        return {"map": _shape(schema["additionalProperties"], schemas)}
    return schema.get("format", schema["type"])
