"""Validates an object as the API server would on create."""

from collections.abc import Iterable

from manifest_fixups._data import JsonObject, JsonPath, dig, mapping_at, mappings_at
from manifest_fixups.kube._api.kinds import group_kind, kind_name
from manifest_fixups.kube._cluster import DEFAULT_CLUSTER, Cluster, most_lenient_cluster
from manifest_fixups.kube._schema.schema import Schema
from manifest_fixups.kube._schema.schemas import (
    OBJECT_META,
    POD_SPEC,
    built_in_type,
    nearest_schema,
    schema_for,
    schema_in,
    version_in,
)
from manifest_fixups.kube._validate import common_rules as common
from manifest_fixups.kube._validate.built_in_schema import check_shape
from manifest_fixups.kube._validate.cel.rules import cel_problems
from manifest_fixups.kube._validate.custom_schema import schema_problems
from manifest_fixups.kube._validate.field import Field, Problem
from manifest_fixups.kube._validate.rules.kinds import RULES
from manifest_fixups.kube._validate.rules.pods import pod_spec
from manifest_fixups.kube._validate.stored import with_defaults, without_fields

# From these releases on, the server checks these parts of a StatefulSet when that is created.
_CHECKED_IN_A_STATEFUL_SET = {
    ("spec", "template", "spec"): 34,
    ("spec", "serviceName"): 33,
    ("spec", "volumeClaimTemplates"): 34,
}


def problems(
    body: JsonObject, crd: JsonObject | None = None, cluster: Cluster = DEFAULT_CLUSTER
) -> list[Problem]:
    """Return what the API server would not accept in the object `body`, at most one for each field.

    A custom resource needs its `crd`. The object's own name, labels and annotations are held to
    their types only; see `broken_name_rule` and `broken_text_rule`.
    """
    found: list[Problem] = []
    version = version_in(crd, body["apiVersion"])
    if built_in := cluster.schemas.schema_of_kind(body["apiVersion"], body["kind"]):
        _built_in(body, built_in, cluster, found)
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
    """Return what every API server would refuse in the spec of a `pod`, and its unknown fields."""
    found: list[Problem] = []
    check_shape(pod, built_in_type(POD_SPEC), (), found)
    pod_spec(Field(pod, found, cluster=most_lenient_cluster()))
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


def _built_in(body: JsonObject, schema: Schema, cluster: Cluster, found: list[Problem]) -> None:
    check_shape(body, schema, (), found)
    # The server decodes every status, and then throws it away unread.
    found[:] = [p for p in found if p.sort in ("type", "unknown") or "status" not in p.path]
    # Nor does it look at a field that it drops, or at a volume that a claim template replaces.
    dropped = [problem.path for problem in found if problem.sort == "dropped"]
    dropped += [path[:-1] for path in dropped if _takes_its_parent_along(body, path)]
    for path in (*dropped, *_replaced_volumes(body)):
        found[:] = [p for p in found if p.sort != "value" or p.path[: len(path)] != path]
    if rules := RULES.get(kind_name(group_kind(body))):
        rules(Field(without_fields(body, dropped), found, cluster=cluster))
    if body["kind"] == "StatefulSet":
        found[:] = [_as_a_stateful_set_has_it(problem, cluster.minor) for problem in found]


def _takes_its_parent_along(body: JsonObject, dropped: JsonPath) -> bool:
    is_alone = len(mapping_at(dig(body, dropped[:-1]))) == 1
    return dropped == ("spec", "dataSourceRef", "namespace") or (
        dropped[-1] == "stopSignal" and is_alone
    )


def _as_a_stateful_set_has_it(problem: Problem, minor: int) -> Problem:
    """Return a problem as one of the pods, if this release does not look for it in the set."""
    is_checked_later = any(
        minor < first and problem.path[: len(place)] == place
        for place, first in _CHECKED_IN_A_STATEFUL_SET.items()
    )
    is_of_the_set = problem.path[3:] in (("restartPolicy",), ("activeDeadlineSeconds",))
    if problem.sort != "value" or is_of_the_set or not is_checked_later:
        return problem
    return Problem(problem.path, f"{problem.message}, or its pods cannot be created", "pods")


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
