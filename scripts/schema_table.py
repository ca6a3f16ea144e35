"""Turns the OpenAPI of several releases into one table of Kubernetes' own types.

Each line is a name, a tab and JSON, so that a reader parses only the types that it meets.
`kube/_schema/schema.py` and `table.py` explain the JSON.
"""

import json
from collections import defaultdict
from typing import Any

from feature_gates import GATES_OF_FIELDS

Schemas = dict[str, Any]

# OpenAPI calls these required, but the server fills them in, or is content with their zero value.
NOT_REQUIRED = {
    *("HTTPHeader.value", "Sysctl.value", "SleepAction.seconds", "RoleRef.apiGroup"),
    *("PriorityClass.value", "LimitRangeSpec.limits", "ControllerRevision.revision"),
    *("PreferredSchedulingTerm.preference", "PodFailurePolicy.rules", "TokenRequest.audience"),
    *("PodFailurePolicyOnPodConditionsPattern.status", "CSIDriver.spec", "CSINode.spec"),
    *("CSINodeSpec.drivers", "EndpointSlice.endpoints", "Event.involvedObject"),
    *("CustomResourceDefinitionVersion.served", "CustomResourceDefinitionVersion.storage"),
    *("ResourceClaimTemplate.spec", "ResourceClaimTemplateSpec.spec", "ResourceClaim.spec"),
    "DeviceClass.spec",
    *("TypedLocalObjectReference.kind", "TypedLocalObjectReference.name"),
}
# Newer servers take more values here, and the rules written by hand know them.
OPEN_ENUMS = {"Toleration.operator", "StatefulSetUpdateStrategy.type", "DeviceTaint.effect"}
SCALARS = {
    "Quantity": "quantity",
    "IntOrString": "int-or-string",
    "Time": "time",
    "MicroTime": "microtime",
}
KEPT = (
    *("x-kubernetes-list-type", "x-kubernetes-list-map-keys"),
    *("x-kubernetes-patch-strategy", "x-kubernetes-patch-merge-key"),
)


def schema_table(
    published: dict[int, Schemas], served: dict[int, Schemas], fullest: Schemas, gates: Any
) -> str:
    """Join the schemas of all releases.

    The `published` ones say which release has what. Servers with their defaults have `served`
    some of that. The `fullest` are of the newest server with everything on, and have the enums.
    """
    rows: dict[str, Any] = {"releases": [min(published), max(published)], "gates": gates}
    # Of the descriptions of one type or field, the last in this list counts.
    sources = [*published.values(), *served.values(), fullest]
    types = {name: schema for source in sources for name, schema in source.items()}
    for name, schema in sorted(types.items()):
        if "properties" not in schema or name.endswith("List"):
            continue
        versions = (source[name].get("properties", {}) for source in sources if name in source)
        fields = {key: field for version in versions for key, field in version.items()}
        row = _type(name.rpartition(".")[2], schema | {"properties": fields}, types)
        rows[_short(name)] = row | _history(name, published, served)
    on_by_default = {(key, minor) for minor, schemas in served.items() for key in _kinds(schemas)}
    releases = defaultdict(list)
    for minor, schemas in published.items():
        for key, name in _kinds(schemas).items():
            releases[key, name].append(minor)
    for (key, name), minors in sorted(releases.items()):
        is_stable = key.split("/")[-2][1:].isdigit()
        rows[key] = [
            _short(name),
            minors[0],
            minors[-1],
            is_stable or (key, minors[0]) in on_by_default,
        ]
    return "".join(f"{k}\t{json.dumps(v, separators=(',', ':'))}\n" for k, v in rows.items())


def _kinds(schemas: Schemas) -> dict[str, str]:
    """Return the name of the type of each GROUP/VERSION/KIND."""
    found = {}
    for name, schema in schemas.items():
        kinds = schema.get("x-kubernetes-group-version-kind", [])
        if len(kinds) == 1 and "metadata" in schema["properties"] and not name.endswith("List"):
            parts = (kinds[0][part] for part in ("group", "version", "kind"))
            found["/".join(filter(None, parts))] = name
    return found


def _history(
    name: str, published: dict[int, Schemas], served: dict[int, Schemas]
) -> dict[str, Any]:
    """Return the releases and the gates of those fields of a type that are not always there."""
    versions = {
        m: all_[name].get("properties", {}) for m, all_ in published.items() if name in all_
    }
    history: dict[str, Any] = defaultdict(dict)
    for field in sorted({field for fields in versions.values() for field in fields}):
        minors = [minor for minor, fields in versions.items() if field in fields]
        if minors != list(versions):
            history["releases"][field] = [minors[0], minors[-1]]
        if gate := GATES_OF_FIELDS.get(f"{name.rpartition('.')[2]}.{field}"):
            history["gates"][field] = gate
        own = {
            m: all_[name]["properties"].get(field, {}) for m, all_ in served.items() if name in all_
        }
        enums = {minor: each.get("items", each).get("enum") for minor, each in own.items()}
        firsts = {value: m for m, values in reversed(enums.items()) for value in values or ()}
        if later := {value: m for value, m in firsts.items() if m > min(firsts.values())}:
            history["newer values"][field] = later
    return history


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
        # The published schemas write a type that may be null as a list.
        sort = schema.get("type", "any")
        kept["type"] = schema.get("format", sort if isinstance(sort, str) else sort[0])
    for key in ("items", "additionalProperties"):
        if key in schema:
            kept[key] = _field(schema[key], schemas)
    return kept if len(kept) > 1 else kept["type"]
