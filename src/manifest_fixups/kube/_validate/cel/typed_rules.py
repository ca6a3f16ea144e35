"""Evaluates a rule of a CRD, on values that have the types which their schema gives them."""

import base64
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from google.protobuf.duration_pb2 import Duration
from google.protobuf.timestamp_pb2 import Timestamp

from manifest_fixups._data import JsonValue
from manifest_fixups.kube._schema.schema import Schema
from manifest_fixups.kube._validate.cel.engine import run

_ESCAPES = {"__": "__underscores__", ".": "__dot__", "-": "__dash__", "/": "__slash__"}
_SEES_ORDER = re.compile(r"[\w)]\[[^'\"]|isSorted|[iI]ndexOf|join|first\(|last\(|\.map\(")
_OPERANDS = re.compile(r"(\w+|[])])\s*([=!]=|\+)\s*(?=(?:[\w.]*\.)?(\w+(?![\w.(\[])|[\[(\w]))")


def holds(rule: str, values: Mapping[str, JsonValue], schema: Schema) -> bool | None:
    """Say whether `rule` holds for the `values` of `self` and `oldSelf`. None means unknown.

    The server compares sets and keyed lists in any order. The engine has only lists, so they are
    sorted for it, and a rule that could tell the difference gives no verdict where it fails.
    """
    sorts = not _SEES_ORDER.search(rule)
    try:
        outcome = run(rule, {name: _typed(value, schema, sorts) for name, value in values.items()})
    except ValueError:
        return None
    if outcome.value is True:
        return True
    if outcome.value is False:
        return None if _depends_on_sets(rule, schema, sorts) else False
    # To read a field that is unset, without `has`, fails the rule on the server as well.
    is_declared = any(outcome.missing_key == _escaped(name) for name, _ in _fields_below(schema))
    return False if is_declared else None


def _typed(value: JsonValue, schema: Schema, sorts: bool) -> Any:
    """Return `value` with the types and the field names that Kubernetes gives it in CEL."""
    if isinstance(value, dict):
        properties = schema.properties
        return {
            _escaped(key) if key in properties else key: _typed(item, schema.child(key), sorts)
            for key, item in value.items()
            if item is not None or key not in properties  # To CEL, a null field is not set.
        }
    if isinstance(value, list):
        if sorts and schema.unique_keys is not None:
            value = sorted(value, key=lambda item: _identity(item, schema.unique_keys or ()))
        return [_typed(item, schema.items, sorts) for item in value]
    if type(value) is int and schema.type == "number":
        return float(value)
    form = schema.keywords.get("format") if isinstance(value, str) else None
    if form == "duration":
        return _duration(value)
    if form in ("date", "date-time"):
        time = Timestamp()
        time.FromJsonString(value if form == "date-time" else f"{value}T00:00:00Z")
        return time
    return base64.b64decode(value) if form == "byte" else value


def _identity(item: JsonValue, keys: tuple[str, ...]) -> str:
    is_keyed = keys and isinstance(item, dict)
    return json.dumps([item.get(key) for key in keys] if is_keyed else item, sort_keys=True)


def _duration(text: str) -> Duration:
    outcome = run("duration(self)", {"self": text})
    if not outcome.is_known:
        raise ValueError("not a duration that CEL reads")
    duration = Duration()
    duration.FromJsonString(f"{outcome.value.total_seconds():.9f}s")
    return duration


def _escaped(key: str) -> str:
    return re.sub(r"__|[-./]", lambda found: _ESCAPES[found[0]], key)


def _fields_below(schema: Schema) -> Iterator[tuple[str, Schema]]:
    """Yield the name and the schema of every field below a schema."""
    fields = [(name, schema.child(name)) for name in schema.properties]
    fields += [("", schema.items)] if "items" in schema.keywords else []
    fields += [("", schema.others)] if "additionalProperties" in schema.keywords else []
    for name, child in fields:
        yield name, child
        yield from _fields_below(child)


def _depends_on_sets(rule: str, schema: Schema, is_sorted: bool) -> bool:
    """Say whether a rule treats a list as a set in a way that sorting cannot imitate."""
    fields = [("self", schema), ("oldSelf", schema), *_fields_below(schema)]
    sets = {_escaped(name) for name, field in fields if field.unique_keys is not None}
    if sets and not is_sorted:
        return bool(re.search(r"[=!]=|\+|\bin\b", rule)) and _may_compare_lists(rule, fields)
    for left, operator, right in _OPERANDS.findall(rule):
        sides = (left in sets) + (right in sets)
        if sides == 1 or (sides and operator == "+"):
            return True
    return False


def _may_compare_lists(rule: str, fields: list[tuple[str, Schema]]) -> bool:
    """Say whether a rule may compare whole lists, also through an item taken by its index."""
    wholes = {_escaped(name) for name, field in fields if field.type in ("array", "object")} | {"]"}
    return any(left in wholes or right in wholes for left, _, right in _OPERANDS.findall(rule))
