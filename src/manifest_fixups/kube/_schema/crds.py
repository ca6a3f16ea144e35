"""Finds a version's part of a CRD."""

from manifest_fixups._data import JsonObject, mapping_at, mappings_at


def version_in(crd: JsonObject | None, api_version: str) -> JsonObject:
    """`api_version` may be given with or without its group."""
    versions = mappings_at(crd, ("spec", "versions", "*"))
    return next((v for v in versions if v.get("name") == api_version.rpartition("/")[2]), {})


def schema_in(crd: JsonObject | None, api_version: str) -> JsonObject:
    return mapping_at(version_in(crd, api_version), "schema", "openAPIV3Schema")
