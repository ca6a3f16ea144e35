"""Why the API server would refuse an update, of which each side is valid by itself."""

from collections.abc import Iterator

from manifest_fixups._data import JsonObject, JsonPath, dig, mapping_at, mappings_at, pointer
from manifest_fixups.kube._api.kinds import CRD, group_kind
from manifest_fixups.kube._api.scope_tables import is_built_in
from manifest_fixups.kube._schema.node import Schema
from manifest_fixups.kube._schema.objects import schema_in
from manifest_fixups.kube._validate.cel.rules import transition_problems
from manifest_fixups.kube._validate.custom_defaults import with_defaults
from manifest_fixups.kube._validate.problem import Problem
from manifest_fixups.kube._validate.updates.filled_in import as_created, as_updated
from manifest_fixups.kube._validate.updates.immutable import frozen_changes
from manifest_fixups.kube._validate.validation import problems

IMMUTABLE_WORDS = "is immutable"
_WITH_A_STRATEGY = ("Deployment", "StatefulSet")


def update_problems(
    old: JsonObject, new: JsonObject, crd: JsonObject | None = None, method: str = "client-side"
) -> list[Problem]:
    """What the server refuses when `old` is updated to `new`. A custom kind needs its `crd`."""
    kind = group_kind(new)
    if not is_built_in(*kind):
        return list(_in_a_custom_resource(old, new, crd))
    live, updated = as_created(old), as_updated(old, new, method)
    found = [Problem(path, IMMUTABLE_WORDS) for path in frozen_changes(live, updated)]
    if kind[1] in _WITH_A_STRATEGY and _strategy_of(old) != _strategy_of(new):
        found += _from_leftovers(new, updated)
    if kind == ("", "Service"):
        found += _in_a_service(mapping_at(old, "spec"), mapping_at(new, "spec"))
    if kind == CRD:
        found += _dropped_versions(old, new)
    if method == "replace":
        found += lost_by_replacing(new)
    return found


def is_immutable(
    old: JsonObject, new: JsonObject, path: JsonPath, crd: JsonObject | None = None
) -> bool:
    """Whether the server refuses to update `old` to `new`, because they differ at `path`.

    For a custom resource it goes by those rules of its `crd` that use `oldSelf`.
    """
    return any(overlap(each.path, path) for each in update_problems(old, new, crd))


def overlap(one: JsonPath, other: JsonPath) -> bool:
    """Whether one of the two paths leads to the other."""
    return all(a == b for a, b in zip(one, other, strict=False))


def _in_a_custom_resource(
    old: JsonObject, new: JsonObject, crd: JsonObject | None
) -> Iterator[Problem]:
    if keywords := schema_in(crd, str(new.get("apiVersion"))):
        schema = Schema(keywords)
        was, now = (with_defaults(each, schema, (), []) for each in (old, new))
        yield from transition_problems(was, now, schema, ())


def _strategy_of(body: JsonObject) -> object:
    return dig(body, ("spec", "strategy")), dig(body, ("spec", "updateStrategy"))


def _from_leftovers(new: JsonObject, updated: JsonObject) -> Iterator[Problem]:
    own = {each.path for each in problems(new)}
    for each in problems(updated):
        if each.sort == "value" and each.path not in own:
            words = f"keeps the default at {pointer(each.path)}, which {each.message}"
            yield Problem(each.path[:2], words)


def _in_a_service(was: JsonObject, now: JsonObject) -> Iterator[Problem]:
    if "ExternalName" in (was.get("type"), now.get("type")):
        return
    before, after = (each.get("clusterIP") or dig(each, ("clusterIPs", 0)) for each in (was, now))
    # Where the new one gives no address, the Service keeps the one that it has.
    if after not in (None, before):
        yield Problem(
            ("spec", "clusterIP" if now.get("clusterIP") else "clusterIPs"), IMMUTABLE_WORDS
        )
    elif before == "None" and now.get("type") in ("NodePort", "LoadBalancer"):
        yield Problem(
            ("spec", "type"), "needs an address, which a headless Service cannot be given"
        )
    family = ("ipFamilies", 0)
    is_free = before == "None" and not now.get("selector")
    if len({dig(was, family), dig(now, family)} - {None}) > 1 and not is_free:
        yield Problem(("spec", *family), IMMUTABLE_WORDS)
    has_a_policy = any(each.get("ipFamilyPolicy") for each in (was, now))
    if before == "None" and now.get("selector") and not (was.get("selector") or has_a_policy):
        words = "cannot be added on a single-stack cluster, unless ipFamilyPolicy is set too"
        yield Problem(("spec", "selector"), words)


def _dropped_versions(old: JsonObject, new: JsonObject) -> Iterator[Problem]:
    kept = [each.get("name") for each in mappings_at(new, ("spec", "versions", "*"))]
    for version in mappings_at(old, ("spec", "versions", "*")):
        if version.get("storage") and version.get("name") not in kept:
            yield Problem(("spec", "versions"), "lacks the version in which its objects are stored")


def lost_by_replacing(new: JsonObject) -> Iterator[Problem]:
    """The cluster has set an immutable field, which a full update would take away."""
    spec, kind = mapping_at(new, "spec"), new.get("kind")
    field = {"Job": "selector", "PersistentVolumeClaim": "volumeName", "Pod": "nodeName"}.get(
        str(kind)
    )
    if field and not spec.get(field):
        yield Problem(("spec", field), "is set by the cluster, and Replace=true would remove it")
