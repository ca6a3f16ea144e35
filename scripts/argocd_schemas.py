"""Makes the schemas of Argo CD's three kinds from the API description in its binary."""

import json
from typing import Any

KINDS = ("Application", "ApplicationSet", "AppProject")
# The description gives the Go structure of these, and not what is written in YAML.
WRITTEN_AS = {
    "intstrIntOrString": {"x-kubernetes-int-or-string": True},
    "v1Time": {"type": "string"},
    **{name: {} for name in ("runtimeRawExtension", "v1JSON", "v1ObjectMeta")},
}
INLINED = ("resId", "gvk")
REQUIRED = {
    **{kind: ["spec"] for kind in KINDS},
    "ApplicationSpec": ["destination", "project"],
    "ApplicationSource": ["repoURL"],
    "ApplicationSetSpec": ["generators", "template"],
}


def argocd_schemas(binary: bytes) -> str:
    start = binary.rindex(b'{\n  "consumes"', 0, binary.index(b'"v1alpha1ApplicationSpec": {'))
    text = binary[start : start + 2_000_000].decode(errors="ignore")
    described = json.JSONDecoder().raw_decode(text)[0]["definitions"]
    types: dict[str, Any] = {}

    def fields_of(name: str) -> dict[str, Any]:
        fields = {}
        for key, field in described[name].get("properties", {}).items():
            if key in INLINED:
                fields |= fields_of(field["$ref"].rpartition("/")[2])
            else:
                is_status = key == "status" and name.removeprefix("v1alpha1") in KINDS
                fields[key] = {} if is_status else converted(field)
        return fields

    def converted(field: dict[str, Any]) -> dict[str, Any]:
        name = field.get("$ref", "").rpartition("/")[2]
        if name in WRITTEN_AS:
            return WRITTEN_AS[name]
        if name:
            short = name.removeprefix("v1alpha1")
            if short not in types:
                types[short] = {"type": "object"}
                types[short]["properties"] = fields_of(name)
                types[short] |= {"required": REQUIRED[short]} if short in REQUIRED else {}
            return {"$ref": f"#/definitions/{short}"}
        nested = {k: converted(field[k]) for k in ("items", "additionalProperties") if k in field}
        is_number = field.get("format") == "int64"
        return {"type": "integer" if is_number else field["type"], **nested}

    for kind in KINDS:
        converted({"$ref": f"v1alpha1{kind}"})
    rows = (f'"{name}":{json.dumps(types[name], separators=(",", ":"))}' for name in sorted(types))
    return "{\n" + ",\n".join(rows) + "\n}\n"
