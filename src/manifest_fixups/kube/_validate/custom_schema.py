"""Holds a custom resource to the structural schema of its CRD."""

import operator
from collections.abc import Iterator
from decimal import Decimal

from manifest_fixups._data import JsonObject, JsonPath, JsonValue, mappings_at, same, strings_in
from manifest_fixups.kube._api.formats import FORMATS
from manifest_fixups.kube._api.names import is_placeholder
from manifest_fixups.kube._api.patterns import go_pattern
from manifest_fixups.kube._schema.schema import ANYTHING, Schema
from manifest_fixups.kube._validate.field import Problem, repeated_items, wrong_type
from manifest_fixups.kube._validate.stored import EMBEDS

_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "string": ((str,), "a string"),
    "integer": ((int,), "an integer"),
    "number": ((int, float), "a number"),
    "boolean": ((bool,), "true or false"),
    "array": ((list,), "a list"),
    "object": ((dict,), "a mapping"),
    "int-or-string": ((int, str), "an integer or a string"),
}
_SIZES: dict[type, tuple[str, str]] = {
    str: ("Length", "characters"),
    list: ("Items", "items"),
    dict: ("Properties", "entries"),
}


def schema_problems(value: JsonValue, schema: Schema, path: JsonPath) -> Iterator[Problem]:
    keywords = schema.keywords
    if schema is ANYTHING or is_placeholder(value) or (value is None and keywords.get("nullable")):
        return
    if schema.type in _TYPES and type(value) not in _TYPES[schema.type][0]:
        yield wrong_type(path, _TYPES[schema.type][1], value)
        return
    choices = schema.listed("enum")
    if choices and not any(same(value, choice) for choice in choices):
        more = ", ..." if len(choices) > 12 else ""
        yield Problem(path, f"must be one of {', '.join(map(str, choices[:12]))}{more}")
    if type(value) in _SIZES:
        yield from _size(value, keywords, path)
    if type(value) is str:
        yield from _string(value, keywords, path)
    elif type(value) in (int, float):
        yield from _number(value, keywords, path)
    elif type(value) is list:
        for index, item in enumerate(value):
            yield from schema_problems(item, schema.items, (*path, index))
        if schema.unique_keys is not None:
            yield from repeated_items(value, schema, path, "value")
    elif type(value) is dict:
        embedded = ["apiVersion", "kind"] if keywords.get(EMBEDS) else []
        for key in map(str, schema.listed("required") + embedded):
            if key not in value:
                yield Problem((*path, key), "is required")
        for key, item in value.items():
            if schema.child(key).exists:
                yield from schema_problems(item, schema.child(key), (*path, key))
    if not keywords.keys().isdisjoint(("allOf", "anyOf", "oneOf", "not")):
        yield from _alternatives(value, keywords, path)


def holds_placeholder(value: JsonValue) -> bool:
    return any(is_placeholder(text) for _, text in strings_in([value]))


def _size(value: JsonValue, schema: JsonObject, path: JsonPath) -> Iterator[Problem]:
    keyword, unit = _SIZES[type(value)]
    least, most = schema.get(f"min{keyword}"), schema.get(f"max{keyword}")
    if type(least) is int and len(value) < least:
        yield Problem(path, f"must have at least {least} {unit}")
    if type(most) is int and len(value) > most:
        yield Problem(path, f"must have at most {most} {unit}")


def _string(value: str, schema: JsonObject, path: JsonPath) -> Iterator[Problem]:
    if isinstance(pattern := schema.get("pattern"), str):
        if (is_found_in := go_pattern(pattern)) is None:
            yield Problem(path, "patterns that cannot be read", "unchecked")
        elif not is_found_in(value):
            more = "..." if len(pattern) > 120 else ""
            yield Problem(path, f"must match {pattern[:120]}{more}")
    holds = FORMATS.get(str(schema.get("format")).replace("-", ""))
    if holds and not holds(value):
        yield Problem(path, f"must have the format {schema['format']}")


def _number(value: float, schema: JsonObject, path: JsonPath) -> Iterator[Problem]:
    for keyword, breaks, words in (
        ("Minimum", operator.lt, ("at least", "above")),
        ("Maximum", operator.gt, ("at most", "below")),
    ):
        bound, exclusive = schema.get(keyword.lower()), bool(schema.get(f"exclusive{keyword}"))
        if isinstance(bound, (int, float)) and (
            breaks(value, bound) or (exclusive and value == bound)
        ):
            yield Problem(path, f"must be {words[exclusive]} {bound}")
    if type(step := schema.get("multipleOf")) in (int, float) and step:
        # The server divides in floating point, and forgives an error of that size.
        times = Decimal(str(value)) / Decimal(str(step))
        if abs(times - times.to_integral_value()) > abs(times) * Decimal("2e-9"):
            yield Problem(path, f"must be a multiple of {step}")


def _alternatives(value: JsonValue, schema: JsonObject, path: JsonPath) -> Iterator[Problem]:
    for part in mappings_at(schema, ("allOf", "*")):
        yield from schema_problems(value, Schema(part), path)
    for keyword, words in (("anyOf", "one"), ("oneOf", "exactly one"), ("not", "none")):
        forms = list(mappings_at(schema, (keyword,) if keyword == "not" else (keyword, "*")))
        results = [list(schema_problems(value, Schema(form), path)) for form in forms]
        fitting = results.count([])
        holds = {"anyOf": fitting > 0, "oneOf": fitting == 1, "not": fitting == 0}[keyword]
        is_certain = all(problem.sort != "unchecked" for result in results for problem in result)
        # Some formats are more lenient here than on the server, so fewer forms may fit there.
        is_certain &= keyword == "anyOf" or not fitting or all("format" not in f for f in forms)
        if forms and not holds and is_certain and not holds_placeholder(value):
            yield Problem(path, f"must fit {words} of the forms in its schema's {keyword}")
