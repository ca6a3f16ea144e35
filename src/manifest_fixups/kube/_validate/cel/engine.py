"""Evaluates one CEL rule. Only this module and `functions` need the extra `cel`.

The engine is the CEL project's own. It matches with RE2, and gives up after 10,000 iterations.
"""

import base64
import re
from functools import cache, lru_cache
from typing import Any

from cel_expr_python import cel
from cel_expr_python.ext import ext_bindings, ext_lists, ext_optional, ext_strings
from google.protobuf.duration_pb2 import Duration
from google.protobuf.timestamp_pb2 import Timestamp

from manifest_fixups._data import JsonValue
from manifest_fixups.kube._schema import Schema
from manifest_fixups.kube._validate.cel.functions import FUNCTIONS

_RESERVED = (
    "as|break|const|continue|else|false|for|function|if|import|in|let|loop|namespace|null|package"
    "|return|true|var|void|while"
)
_ESCAPES = {"__": "__underscores__", ".": "__dot__", "-": "__dash__", "/": "__slash__"}


def evaluate(rule: str, value: JsonValue, schema: Schema) -> bool | None:
    """Whether `rule` holds with `value` as `self`. None if that cannot be told."""
    # Kubernetes takes `self.namespace` and `self.__namespace__` alike.
    rule = re.sub(rf"(?<=[.?])__({_RESERVED})__", r"\1", rule)
    # On a duration, this engine gives only a part of the milliseconds, and the server gives all.
    if "getMilliseconds" in rule or (program := _compiled(rule)) is None:
        return None
    try:
        result = program.eval(data={"self": _typed(value, schema)})
    except (RuntimeError, ValueError, OverflowError):
        return None
    if result.type() == cel.Type.BOOL:
        # The server compares sets and keyed lists in any order, and this engine cannot.
        return bool(result.value()) or (None if _compares_unordered(rule, schema) else False)
    if re.search(r"[iI]ndexOf\(", rule):
        return None  # The engine lacks these for lists, and such a call might have saved the rule.
    # To read a field that is unset, without `has`, fails the rule on the server as well.
    missing = re.search('Key not found in map : "(.*)"', str(result.value()))
    return False if missing and _declares(schema, missing[1]) else None


def _typed(value: JsonValue, schema: Schema) -> Any:
    """`value` with the types and the field names that Kubernetes gives it in CEL."""
    if isinstance(value, dict):
        properties = schema.properties
        return {
            _escaped(key) if key in properties else key: _typed(item, schema.child(key))
            for key, item in value.items()
            if item is not None or key not in properties  # To CEL, a null field is not set.
        }
    if isinstance(value, list):
        return [_typed(item, schema.items) for item in value]
    if type(value) is int and schema.type == "number":
        return float(value)
    form = schema.keywords.get("format") if isinstance(value, str) else None
    if form == "duration":
        duration = Duration()
        duration.FromJsonString(f"{_seconds(value):.9f}s")
        return duration
    if form in ("date", "date-time"):
        time = Timestamp()
        time.FromJsonString(value if form == "date-time" else f"{value}T00:00:00Z")
        return time
    return base64.b64decode(value) if form == "byte" else value


def _seconds(duration: str) -> float:
    result = _compiled("duration(self)").eval(data={"self": duration})
    if result.type() != cel.Type.DURATION:
        raise ValueError("not a duration that CEL reads")
    return float(result.value().total_seconds())


def _escaped(key: str) -> str:
    return re.sub(r"__|[-./]", lambda found: _ESCAPES[found[0]], key)


def _declares(schema: Schema, key: str) -> bool:
    further = [schema.child(name) for name in schema.properties]
    further += [schema.items] if "items" in schema.keywords else []
    further += [schema.others] if "additionalProperties" in schema.keywords else []
    return key in map(_escaped, schema.properties) or any(_declares(s, key) for s in further)


def _compares_unordered(rule: str, schema: Schema) -> bool:
    fields = {"self": schema} | {name: schema.child(name) for name in schema.properties}
    names = [re.escape(name) for name, each in fields.items() if each.unique_keys is not None]
    return any(re.search(rf"{n}\s*[=!]=|[=!]=\s*[\w.]*\b{n}\b(?![.\[])", rule) for n in names)


@lru_cache(maxsize=4096)
def _compiled(rule: str) -> Any:
    try:
        return _environment().compile(rule)
    except RuntimeError:
        return None


@cache
def _environment() -> Any:
    extensions = [
        ext_bindings.ExtBindings(),
        ext_lists.ExtLists(),
        ext_optional.ExtOptional(),
        ext_strings.ExtStrings(),
    ]
    return cel.NewEnv(variables={"self": cel.Type.DYN}, extensions=extensions, functions=FUNCTIONS)
