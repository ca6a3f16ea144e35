"""Runs the `x-kubernetes-validations` of a CRD on a custom resource."""

import re
from collections.abc import Iterator, Mapping
from importlib.util import find_spec

from manifest_fixups._data import JsonObject, JsonPath, JsonValue, mapping_at, same
from manifest_fixups.kube._schema.schema import ANYTHING, Schema
from manifest_fixups.kube._validate.custom_schema import holds_placeholder
from manifest_fixups.kube._validate.field import Problem

NEEDS_THE_EXTRA = "CEL rules, which need manifest-fixups[cel]"
_FROZEN = ("self==oldSelf", "oldSelf==self")


def has_engine() -> bool:
    return find_spec("cel_expr_python") is not None


def cel_problems(value: JsonValue, schema: Schema, path: JsonPath) -> Iterator[Problem]:
    """Yield what a CRD's CEL rules have against a value when it is created."""
    if value is None or schema is ANYTHING or not schema.exists:
        return
    for rule, text in _rules_of(schema):
        if _is_a_transition(text):
            if not rule.get("optionalOldSelf"):
                continue
            text = f"cel.bind(oldSelf, dyn(optional.none()), {text}\n)"
        yield from _problems(rule, text, {"self": value}, schema, path)
    if isinstance(value, (dict, list)):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from cel_problems(item, schema.child(step), (*path, step))


def transition_problems(
    old: JsonValue, new: JsonValue, schema: Schema, path: JsonPath
) -> Iterator[Problem]:
    """Yield what the CEL rules that use `oldSelf` have against an update."""
    if old is None or new is None or schema is ANYTHING or same(old, new):
        return
    for rule, text in _rules_of(schema):
        if "".join(text.split()) in _FROZEN and not has_engine():
            yield _broken(rule, path)
        elif _is_a_transition(text):
            if rule.get("optionalOldSelf"):
                text = f"cel.bind(oldSelf, dyn(optional.of(oldSelf)), {text}\n)"
            found = _problems(rule, text, {"self": new, "oldSelf": old}, schema, path)
            yield from (problem for problem in found if problem.sort != "unchecked")
    if isinstance(new, dict):
        for key, item in new.items():
            earlier = mapping_at(old).get(key)
            yield from transition_problems(earlier, item, schema.child(key), (*path, key))
    elif isinstance(new, list) and isinstance(old, list) and (keys := schema.unique_keys):
        by_key = {_key_of(item, keys): item for item in old}
        for index, item in enumerate(new):
            earlier = by_key.get(_key_of(item, keys))
            yield from transition_problems(earlier, item, schema.items, (*path, index))


def _key_of(item: JsonValue, keys: tuple[str, ...]) -> str:
    return repr([mapping_at(item).get(key) for key in keys])


def _rules_of(schema: Schema) -> list[tuple[JsonObject, str]]:
    rules = schema.listed("x-kubernetes-validations")
    return [(rule, str(rule.get("rule"))) for rule in rules if isinstance(rule, dict)]


def _is_a_transition(text: str) -> bool:
    return bool(re.search(r"\boldSelf\b", text))


def _problems(
    rule: JsonObject, text: str, values: Mapping[str, JsonValue], schema: Schema, path: JsonPath
) -> Iterator[Problem]:
    if not has_engine():
        yield Problem(path, NEEDS_THE_EXTRA, "unchecked")
        return
    from manifest_fixups.kube._validate.cel.typed_rules import holds

    verdict = holds(text, values, schema)
    if verdict is None or (not verdict and holds_placeholder(dict(values))):
        yield Problem(path, "CEL rules that could not be evaluated", "unchecked")
    elif not verdict:
        yield _broken(rule, path)


def _broken(rule: JsonObject, path: JsonPath) -> Problem:
    # A messageExpression could quote the value, so only the fixed words are shown.
    words = " ".join(str(rule.get("message") or rule.get("rule")).split())
    further = re.findall(r"\.([^.\[]+)|\['([^']*)'\]", str(rule.get("fieldPath") or ""))
    return Problem((*path, *map("".join, further)), f"breaks a rule of its CRD ({words})")
