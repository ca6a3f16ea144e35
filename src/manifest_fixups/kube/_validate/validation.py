"""Validates an object as the API server would on create."""

from collections.abc import Iterable

from manifest_fixups._data import JsonObject, JsonPath, dig, mapping_at, mappings_at
from manifest_fixups.kube._api.kinds import group_kind, kind_name
from manifest_fixups.kube._schema.schemas import (
    OBJECT_META,
    POD_SPEC,
    Schema,
    built_in_type,
    nearest_schema,
    schema_for,
    schema_in,
    version_in,
)
from manifest_fixups.kube._validate import common_rules as common, gates
from manifest_fixups.kube._validate.built_in_schema import check_shape
from manifest_fixups.kube._validate.cel.rules import cel_problems
from manifest_fixups.kube._validate.custom_schema import schema_problems
from manifest_fixups.kube._validate.field import Field, Problem
from manifest_fixups.kube._validate.rules.kinds import RULES
from manifest_fixups.kube._validate.rules.pods import pod_spec
from manifest_fixups.kube._validate.stored import with_defaults


def problems(body: JsonObject, crd: JsonObject | None = None) -> list[Problem]:
    """Return what the API server would not accept in the object `body`, at most one for each field.

    A custom resource needs its `crd`. The object's own name, labels and annotations are held to
    their types only; see `broken_name_rule` and `broken_text_rule`.
    """
    found: list[Problem] = []
    version = version_in(crd, body["apiVersion"])
    if built_in := schema_for(body):
        _built_in(body, built_in, found)
    elif keywords := schema_in(crd, body["apiVersion"]):
        _custom(body, Schema(keywords), "status" in mapping_at(version, "subresources"), found)
    else:
        _without_schema(body, found)
    common.metadata(Field(body, found)["metadata"], body["apiVersion"])
    # A rule's refusal goes before the table's milder word on the same field.
    verdicts: dict[JsonPath, Problem] = {}
    for problem in sorted(found, key=lambda problem: problem.sort not in ("type", "value")):
        if problem.sort != "unchecked":
            verdicts.setdefault(problem.path, problem)
    return [*verdicts.values(), *(problem for problem in found if problem.sort == "unchecked")]


def pod_problems(pod: JsonObject) -> list[Problem]:
    """Return what the API server would refuse in the spec of a `pod`, and its unknown fields."""
    found: list[Problem] = []
    check_shape(pod, built_in_type(POD_SPEC), (), found)
    pod_spec(Field(pod, found))
    return found


def has_field(body: JsonObject, path: Iterable[str], crd: JsonObject | None = None) -> bool | None:
    """Say whether the kind of `body` has a field at `path`. None if only a `crd` could say."""
    steps, schema = list(path), schema_for(body, crd)
    if not schema and steps[:1] not in (["apiVersion"], ["kind"], ["metadata"]):
        return None
    schema = schema or nearest_schema(body)
    for step in steps:
        if step == "*" and schema.properties:
            return True
        schema = schema.child(step)
    return schema.exists


def _built_in(body: JsonObject, schema: Schema, found: list[Problem]) -> None:
    check_shape(body, schema, (), found)
    # The server decodes every status, and then throws it away unread.
    found[:] = [p for p in found if p.sort in ("type", "unknown") or "status" not in p.path]
    # Nor does it look at a volume that a claim template replaces.
    for path in _replaced_volumes(body):
        found[:] = [p for p in found if p.sort != "value" or p.path[: len(path)] != path]
    if rules := RULES.get(kind_name(group_kind(body))):
        rules(Field(body, found))
    if gated := list(gates.dropped_fields(body)):
        kept = [p for p in found if not any(p.path[: len(g.path)] == g.path for g in gated)]
        found[:] = [p for p in found if p.sort in ("type", "unknown") or p in kept] + gated


def _replaced_volumes(body: JsonObject) -> list[JsonPath]:
    claims = mappings_at(body, ("spec", "volumeClaimTemplates", "*", "metadata"))
    names, path = [claim.get("name") for claim in claims], ("spec", "template", "spec", "volumes")
    volumes = dig(body, path) if names else None
    listed = enumerate(volumes if isinstance(volumes, list) else ())
    return [(*path, index) for index, volume in listed if mapping_at(volume).get("name") in names]


def _custom(body: JsonObject, schema: Schema, drops_status: bool, found: list[Problem]) -> None:
    stored = with_defaults(body, schema, (), found)
    metadata = mapping_at(stored, "metadata")
    if metadata.get("generateName") and not metadata.get("name"):
        # The server adds five random characters before it validates.
        stored["metadata"] = {**metadata, "name": f"{str(metadata['generateName'])[:58]}xxxxx"}
    if drops_status:
        stored.pop("status", None)
    found += schema_problems(stored, schema, ())
    # Like the server, this runs the rules only on an object that has the shape that they expect.
    if not any(problem.sort in ("type", "value") for problem in found):
        found += cel_problems(stored, schema, ())


def _without_schema(body: JsonObject, found: list[Problem]) -> None:
    api_version, kind = body["apiVersion"], body["kind"]
    check_shape(body.get("metadata"), built_in_type(OBJECT_META), ("metadata",), found)
    found.append(Problem((), f"objects without a schema ({api_version} {kind})", "unchecked"))
