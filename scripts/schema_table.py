"""Turns an API server's OpenAPI into the table of Kubernetes' own types.

Each line is a name, a tab and JSON, so that a reader parses only the types that it meets.
`kube/_schema/schemas.py` explains the JSON.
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
KEPT = (
    *("x-kubernetes-list-type", "x-kubernetes-list-map-keys"),
    *("x-kubernetes-patch-strategy", "x-kubernetes-patch-merge-key"),
)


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
        field: "string" if f"{name}.{field}" in OPEN_ENUMS else _field(each, schemas)
        for field, each in schema["properties"].items()
    }
    required = [each for each in schema.get("required", ()) if f"{name}.{each}" not in NOT_REQUIRED]
    return {"type": "object", "properties": fields} | ({"required": required} if required else {})


def _field(schema: dict[str, Any], schemas: dict[str, Any]) -> Any:
    # A default of "", 0 or {} is only Go's zero value, and a list is atomic unless it says more.
    kept = {key: schema[key] for key in (*KEPT, "enum", "default") if schema.get(key)}
    kept = {key: value for key, value in kept.items() if value != "atomic"}
    if target := schema.get("allOf", [schema])[0].get("$ref"):
        name = target.rpartition("/")[2]
        is_a_type = "properties" in schemas[name]
        kept["type"] = _short(name) if is_a_type else SCALARS.get(name.rpartition(".")[2], "any")
    else:
        kept["type"] = schema.get("format", schema["type"])
    for key in ("items", "additionalProperties"):
        if key in schema:
            kept[key] = _field(schema[key], schemas)
    return kept if len(kept) > 1 else kept["type"]
