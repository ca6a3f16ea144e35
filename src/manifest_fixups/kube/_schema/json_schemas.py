"""Reads a JSON Schema, such as kubeconform takes, as the schema of a CRD."""

import json
from collections.abc import Iterator
from functools import cache

from manifest_fixups._data import JsonObject, JsonValue, dig, mapping_at
from manifest_fixups.kube._schema.schema import PRESERVES

_ALTERNATIVES = ("allOf", "anyOf", "oneOf")


def schema_file_names(api_version: str, kind: str) -> Iterator[str]:
    """Yield the names under which people keep a kind's JSON Schema, the most exact first."""
    group, _, version = api_version.lower().rpartition("/")
    kind = kind.lower()
    yield f"{group}/{kind}_{version}.json"
    yield f"{kind}-{group}-{version}.json"
    yield f"{kind}-{group.partition('.')[0]}-{version}.json"
    yield f"{kind}_{version}.json"


def as_definition(root: JsonObject, version: str) -> JsonObject:
    """Return as much of a CRD as is needed to check one `version` against the schema `root`."""
    schema = _converted(root, root, {})
    return {"spec": {"versions": [{"name": version, "schema": {"openAPIV3Schema": schema}}]}}


@cache
def argocd_definition(api_version: str, kind: str) -> JsonObject | None:
    """Return the CRD of an Application, an ApplicationSet or an AppProject, or else None."""
    if api_version != "argoproj.io/v1alpha1" or not kind.startswith("App"):
        return None
    from importlib.resources import files

    types = json.loads(files(__package__).joinpath("argocd.json").read_text("utf-8"))
    return (
        as_definition(types[kind] | {"definitions": types}, "v1alpha1") if kind in types else None
    )


def _converted(schema: JsonValue, root: JsonObject, done: dict[str, JsonObject]) -> JsonObject:
    """Convert a JSON Schema into a CRD's. `done` has the definitions converted so far."""
    given = mapping_at(schema)
    if isinstance(pointer := given.get("$ref"), str):
        if pointer not in done:
            done[pointer] = {PRESERVES: True}
            target = dig(root, pointer.split("/")[1:]) if pointer.startswith("#/") else None
            done[pointer] = _converted(target, root, done)
        return done[pointer]
    new = {key: value for key, value in given.items() if key not in ("definitions", "$defs")}
    if isinstance(types := given.get("type"), list):
        others = [name for name in types if name != "null"]
        new["type"] = others[0] if len(others) == 1 else None
        new["nullable"] = "null" in types
    if "const" in given:
        new["enum"] = [given["const"]]
    for bound in ("Minimum", "Maximum"):
        if type(limit := given.get(f"exclusive{bound}")) in (int, float):
            new |= {bound.lower(): limit, f"exclusive{bound}": True}
    if "properties" in given:
        fields = mapping_at(given, "properties").items()
        new["properties"] = {name: _converted(field, root, done) for name, field in fields}
    for key in ("items", "additionalProperties", "not"):
        if isinstance(given.get(key), dict):
            new[key] = _converted(given[key], root, done)
    for key in (key for key in _ALTERNATIVES if isinstance(given.get(key), list)):
        new[key] = [_converted(choice, root, done) for choice in given[key]]
    is_closed = given.get("properties") or given.get("additionalProperties") is not None
    if "patternProperties" in given or not (is_closed or "items" in given):
        new[PRESERVES] = True
    return new
