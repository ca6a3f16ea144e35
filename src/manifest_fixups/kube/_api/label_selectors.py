"""Kubernetes label selectors, in their string form and as they stand in objects."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from manifest_fixups._data import JsonValue
from manifest_fixups._errors import ConfigError

_TERM = (
    r"\s*(?:!\s*(?P<absent>[^\s!=<>(),]+)|(?P<key>[^\s!=<>(),]+)"
    r"(?:\s*(?P<sign>==|!=|=|<|>)\s*(?P<value>[^\s!=<>(),]+|)"
    r"|\s+(?P<word>in|notin)\s*\((?P<values>[^!=<>()]*)\))?)\s*(?P<end>,|\Z)"
)
_OPERATORS = {"=": "In", "==": "In", "in": "In", "!=": "NotIn", "notin": "NotIn"}


@dataclass(frozen=True)
class Requirement:
    """One part of a label selector: a `key`, an `operator` and its `values`."""

    key: str
    operator: str  # In, NotIn, Exists, DoesNotExist, < or >
    values: tuple[str, ...] = ()

    def holds(self, labels: Mapping[str, str]) -> bool:
        """Say whether `labels` meet this requirement."""
        value = labels.get(self.key)
        if self.operator in ("In", "NotIn"):
            return (value in self.values) == (self.operator == "In")
        if self.operator in ("Exists", "DoesNotExist"):
            return (value is not None) == (self.operator == "Exists")
        if value is None or not _is_integer(value) or self.operator not in ("<", ">"):
            return False
        difference = int(value) - int(self.values[0])
        return difference < 0 if self.operator == "<" else difference > 0


def all_hold(requirements: Iterable[Requirement], labels: Mapping[str, str]) -> bool:
    return all(requirement.holds(labels) for requirement in requirements)


def parse_selector(text: str) -> tuple[Requirement, ...]:
    """Parse a selector such as `tier in (web, batch), !canary`."""
    text = " ".join(text.split())  # Runs of blanks would make the pattern backtrack.
    requirements, position, more = [], 0, bool(text)
    while more:
        term = re.compile(_TERM).match(text, position)
        requirement = term and _requirement(term)
        if not term or not requirement:
            forms = "key=value, key!=value, key in (a,b), key notin (a,b), key or !key"
            raise ConfigError(f"invalid selector {text!r} at column {position + 1}: use {forms}")
        requirements.append(requirement)
        position, more = term.end(), bool(term["end"])
    return tuple(requirements)


def selector_requirements(selector: JsonValue) -> tuple[Requirement, ...]:
    """Return what a LabelSelector or a Service's `selector` requires, without faulty parts."""
    if not isinstance(selector, dict):
        return ()
    labels, expressions = selector.get("matchLabels"), selector.get("matchExpressions")
    if not selector.keys() & {"matchLabels", "matchExpressions"}:
        labels = selector
    requirements = [
        Requirement(key, "In", (value or "",))
        for key, value in (labels.items() if isinstance(labels, dict) else ())
        if isinstance(value, (str, type(None)))
    ]
    if isinstance(expressions, list):
        for term in expressions:
            if isinstance(term, dict) and term.get("operator") not in ("<", ">"):
                values = term.get("values")
                values = tuple(map(str, values)) if isinstance(values, list) else ()
                requirements.append(
                    Requirement(str(term.get("key")), str(term.get("operator")), values)
                )
    return tuple(requirements)


def _requirement(term: re.Match[str]) -> Requirement | None:
    if term["absent"]:
        return Requirement(term["absent"], "DoesNotExist")
    if term["word"]:
        values = tuple(value.strip() for value in term["values"].split(","))
        if any(" " in value for value in values):
            return None
        return Requirement(term["key"], _OPERATORS[term["word"]], values)
    if not (sign := term["sign"]):
        return Requirement(term["key"], "Exists")
    if sign in ("<", ">") and not _is_integer(term["value"]):
        return None
    return Requirement(term["key"], _OPERATORS.get(sign, sign), (term["value"],))


def _is_integer(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[0-9]{1,19}", text))
