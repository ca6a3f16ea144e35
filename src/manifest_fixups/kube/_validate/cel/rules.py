"""Runs the `x-kubernetes-validations` of a CRD on a custom resource."""

import re
from collections.abc import Iterator
from importlib.util import find_spec

from manifest_fixups._data import JsonObject, JsonPath, JsonValue
from manifest_fixups.kube._schema import ANYTHING, Schema
from manifest_fixups.kube._validate.custom_schema import holds_placeholder
from manifest_fixups.kube._validate.problem import Problem

_RULES = "x-kubernetes-validations"


def cel_problems(value: JsonValue, schema: Schema, path: JsonPath) -> Iterator[Problem]:
    if value is None or schema is ANYTHING or not schema.exists:
        return
    for rule in schema.listed(_RULES):
        if isinstance(rule, dict) and (problem := _problem(rule, value, schema, path)):
            yield problem
    if isinstance(value, (dict, list)):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from cel_problems(item, schema.child(step), (*path, step))


def _problem(rule: JsonObject, value: JsonValue, schema: Schema, path: JsonPath) -> Problem | None:
    text = str(rule.get("rule"))
    if re.search(r"\boldSelf\b", text):
        if not rule.get("optionalOldSelf"):
            return None  # The server skips it on create too.
        text = f"cel.bind(oldSelf, dyn(optional.none()), {text}\n)"
    if not find_spec("cel_expr_python"):
        return Problem(path, "CEL rules, which need manifest-fixups[cel]", "unchecked")
    from manifest_fixups.kube._validate.cel.engine import evaluate

    holds = evaluate(text, value, schema)
    if holds is None or (not holds and holds_placeholder(value)):
        return Problem(path, "CEL rules that could not be evaluated", "unchecked")
    if holds:
        return None
    # A messageExpression could quote the value, so only the fixed words are shown.
    words = " ".join(str(rule.get("message") or rule.get("rule")).split())
    further = re.findall(r"\.([^.\[]+)|\['([^']*)'\]", str(rule.get("fieldPath") or ""))
    return Problem((*path, *map("".join, further)), f"breaks a rule of its CRD ({words})")
