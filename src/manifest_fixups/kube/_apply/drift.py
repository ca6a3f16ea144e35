"""The fields that keep an object OutOfSync in Argo CD, right after a sync has applied it."""

from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple, TypeAlias

from manifest_fixups._data import JsonObject, JsonPath, JsonValue, dig, mapping_at, values_at
from manifest_fixups.kube._api.kinds import CRD, WEBHOOK_CONFIGURATIONS, group_kind, is_built_in
from manifest_fixups.kube._pods.finding import pod_spec_paths
from manifest_fixups.kube._schema.schema import Schema
from manifest_fixups.kube._schema.schemas import schema_in
from manifest_fixups.kube._validate.stored import as_stored

# Argo CD predicts an apply by a three-way merge, by a merge of field owners, or by a dry run.
DiffMode: TypeAlias = Literal["client", "merge", "server"]

# The server leaves these out of a CRD while they have their zero value.
_OMITTED_FROM_A_CRD = (
    *("preserveUnknownFields", "names/shortNames", "names/categories", "versions/*/deprecated"),
    *("versions/*/additionalPrinterColumns", "versions/*/selectableFields"),
    *(
        f"versions/*/additionalPrinterColumns/*/{key}"
        for key in ("priority", "description", "format")
    ),
)
_OMITTED_FROM_A_SCHEMA = (
    *("description", "format", "title", "pattern", "nullable", "uniqueItems", "required", "enum"),
    *("exclusiveMinimum", "exclusiveMaximum", "properties", "x-kubernetes-int-or-string"),
    *("x-kubernetes-embedded-resource", "x-kubernetes-validations"),
)
_ZEROS: tuple[JsonValue, ...] = (False, "", [], {})
_RESOURCE_FIELDS = (
    *(f"{key}/*/env/*/valueFrom/resourceFieldRef" for key in ("containers", "initContainers")),
    "volumes/*/downwardAPI/items/*/resourceFieldRef",
)
_REMOVE, _WRITE_OUT = "remove it with a patch step", "write it out with a patch step"


class Drift(NamedTuple):
    path: JsonPath
    words: str
    remedy: str


def drifting_fields(body: JsonObject, crd: JsonObject | None, mode: DiffMode) -> Iterator[Drift]:
    kind = group_kind(body)
    if kind == CRD:
        yield from _in_a_crd(body)
    elif kind[1] == "ClusterRole" and body.get("aggregationRule") and body.get("rules") is not None:
        yield Drift(("rules",), "is overwritten by the aggregation", _REMOVE)
    elif kind == ("", "Service") and mode != "server":
        spec = mapping_at(body, "spec")
        if spec.get("clusterIP") == "" and spec.get("type") != "ExternalName":
            yield Drift(("spec", "clusterIP"), "is empty, and the server fills it in", _REMOVE)
    elif kind in WEBHOOK_CONFIGURATIONS:
        yield from _injected_bundles(body, mode)
    elif mode == "merge" and is_built_in(*kind):
        yield from _built_in_defaults(body)
    elif mode == "merge" and (keywords := schema_in(crd, str(body.get("apiVersion")))):
        yield from _defaults_in_atoms(body, Schema(keywords), (), is_in_atom=False)


def _in_a_crd(body: JsonObject) -> Iterator[Drift]:
    fields = [
        pair
        for pattern in _OMITTED_FROM_A_CRD
        for pair in values_at(body, ["spec", *pattern.split("/")])
    ]
    for path, schema in values_at(body, ("spec", "versions", "*", "schema", "openAPIV3Schema")):
        fields += _zero_keywords(schema, path)
    for path, value in fields:
        if value in _ZEROS:
            yield Drift(path, "has a value that the server does not store", _REMOVE)


def _zero_keywords(schema: JsonValue, path: JsonPath) -> Iterator[tuple[JsonPath, JsonValue]]:
    for key, value in mapping_at(schema).items():
        if not value and key in _OMITTED_FROM_A_SCHEMA:
            yield (*path, key), value
        elif key == "properties":
            for name, child in mapping_at(value).items():
                yield from _zero_keywords(child, (*path, key, name))
        elif key in ("items", "additionalProperties"):
            yield from _zero_keywords(value, (*path, key))


def _injected_bundles(body: JsonObject, mode: DiffMode) -> Iterator[Drift]:
    annotations = mapping_at(body, "metadata", "annotations")
    if any("/inject-ca" in key for key in annotations):
        for path, bundle in values_at(body, ("webhooks", "*", "clientConfig", "caBundle")):
            if bundle or (bundle == "" and mode == "client"):
                yield Drift(path, "is overwritten by the injected certificate", _REMOVE)


def _built_in_defaults(body: JsonObject) -> Iterator[Drift]:
    """Yield the defaults that the server adds inside atomic values, which a merge then loses."""
    pods = [[*map(str, pod)] for pod in pod_spec_paths(body)]
    atoms: list[tuple[list[str], tuple[str, ...]]]
    atoms = [(pod + place.split("/"), ("divisor",)) for pod in pods for place in _RESOURCE_FIELDS]
    atoms.append((["spec", "volumeClaimTemplates", "*"], ("apiVersion", "kind")))
    stored = cache(lambda: as_stored(body))
    for pattern, keys in atoms:
        for path, atom in values_at(body, pattern):
            for key in (key for key in keys if key not in mapping_at(atom)):
                if dig(stored(), (*path, key)) is not None:
                    yield Drift((*path, key), "is left out, and the server adds it", _WRITE_OUT)


def _defaults_in_atoms(
    value: JsonValue, schema: Schema, path: JsonPath, is_in_atom: bool
) -> Iterator[Drift]:
    if isinstance(value, list):
        is_atomic = is_in_atom or schema.unique_keys is None
        for index, item in enumerate(value):
            yield from _defaults_in_atoms(item, schema.items, (*path, index), is_atomic)
    elif isinstance(value, dict):
        is_atomic = is_in_atom or schema.keywords.get("x-kubernetes-map-type") == "atomic"
        if is_atomic:
            for key in schema.properties:
                if key not in value and schema.child(key).default is not None:
                    yield Drift((*path, key), "is left out, and its CRD adds a default", _WRITE_OUT)
        for key, item in value.items():
            yield from _defaults_in_atoms(item, schema.child(key), (*path, key), is_atomic)
