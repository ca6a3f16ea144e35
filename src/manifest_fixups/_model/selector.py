"""Says which objects are meant."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias, TypedDict

from manifest_fixups._errors import ConfigError
from manifest_fixups._model.resource import Resource
from manifest_fixups._replaceable import Replaceable
from manifest_fixups.kube import Requirement, selector_requirements
from manifest_fixups.kube._api.label_selectors import all_hold, parse_selector

Pattern: TypeAlias = str | re.Pattern[str]
Patterns: TypeAlias = Pattern | Sequence[Pattern]
LabelQuery: TypeAlias = str | Mapping[str, str]
LabelQueries: TypeAlias = LabelQuery | Sequence[LabelQuery]
# A field, and values of which every match has one. A label is a pair of its key and its value.
Lookup: TypeAlias = tuple[str, list[Hashable]]

NAME_START = "name start"  # This is used as the field in the lookup of a glob such as web-*.
_LABEL_FIELDS = ("labels", "annotations")
_OLD_TEST_HOOKS = {"test-success": "test", "test-failure": "test"}


class SelectorFields(TypedDict, total=False):
    group: Patterns | None
    version: Patterns | None
    kind: Patterns | None
    name: Patterns | None
    namespace: Patterns | None
    labels: LabelQueries | None
    annotations: LabelQueries | None
    hook: Patterns | None
    release: Patterns | None
    source: Patterns | None


FIELD_NAMES = tuple(SelectorFields.__annotations__)


@dataclass(frozen=True, kw_only=True, repr=False)
class Selector(Replaceable):
    """Matches the objects for which every given field holds. Of a list, one item has to hold.

    `labels` and `annotations` are Kubernetes selectors or mappings. `group`, `version`, `kind`,
    `name`, `namespace`, `hook`, `release` and `source` (the Helm template) are globs, or compiled
    regular expressions that must match whole. The core group, and no namespace, are "".
    """

    group: Patterns | None = None
    version: Patterns | None = None
    kind: Patterns | None = None
    name: Patterns | None = None
    namespace: Patterns | None = None
    labels: LabelQueries | None = None
    annotations: LabelQueries | None = None
    hook: Patterns | None = None
    release: Patterns | None = None
    source: Patterns | None = None

    def __post_init__(self) -> None:
        # Compiling now reports a mistake where the selector is made, and not where it is used.
        _ = self._conditions

    def __call__(self, resource: Resource) -> bool:
        return all(condition.holds(resource) for condition in self._conditions)

    def __str__(self) -> str:
        given = {condition.field: getattr(self, condition.field) for condition in self._conditions}
        shown = (f"{field}={getattr(value, 'pattern', value)!r}" for field, value in given.items())
        return ", ".join(shown) or "any object"

    def __repr__(self) -> str:
        return f"Selector({self if self._conditions else ''})"

    @cached_property
    def _conditions(self) -> list[_TextCondition | _LabelCondition]:
        conditions: list[_TextCondition | _LabelCondition] = []
        for field in FIELD_NAMES:
            if (wanted := getattr(self, field)) is not None:
                condition = _LabelCondition if field in _LABEL_FIELDS else _TextCondition
                conditions.append(condition(field, _listed(field, wanted)))
        return conditions

    @cached_property
    def _lookups(self) -> list[Lookup]:
        """What the manifest's index can look up, instead of trying every object."""
        lookups = [lookup for condition in self._conditions for lookup in condition.lookups()]
        # Few objects share a name, so beside a name no other field is worth an index.
        return [lookup for lookup in lookups if lookup[0] == "name"] or lookups


class _TextCondition:
    def __init__(self, field: str, wanted: list[object]) -> None:
        self.field = field
        self._exact: set[str] = set()
        self._patterns: list[re.Pattern[str]] = []
        self._starts: list[str] = []  # This is the fixed start of each, which may be empty.
        for pattern in wanted:
            if isinstance(pattern, re.Pattern):
                self._patterns.append(pattern)
                self._starts.append("")
            elif not isinstance(pattern, str):
                raise ConfigError(f"{field} must be a string or a compiled regular expression")
            elif set(pattern).isdisjoint("*?["):
                self._exact.add(pattern)
                self._starts.append(pattern)
            else:
                from fnmatch import translate

                self._patterns.append(re.compile(translate(pattern)))
                self._starts.append(re.split(r"[*?[]", pattern)[0])

    def holds(self, resource: Resource) -> bool:
        if self.field == "hook":
            hooks = resource.hooks
            return any(map(self._matches, (*hooks, *(_OLD_TEST_HOOKS.get(h, h) for h in hooks))))
        holder = resource.origin if self.field in ("release", "source") else resource
        return self._matches(getattr(holder, self.field) or "")

    def lookups(self) -> list[Lookup]:
        if self.field in ("name", "kind", "group", "namespace") and not self._patterns:
            return [(self.field, [*self._exact])]
        return [(NAME_START, [*self._starts])] if self.field == "name" and all(self._starts) else []

    def _matches(self, text: str) -> bool:
        return text in self._exact or any(pattern.fullmatch(text) for pattern in self._patterns)


class _LabelCondition:
    def __init__(self, field: str, wanted: list[object]) -> None:
        self.field = field
        self.alternatives = [self._requirements(written) for written in wanted]

    def holds(self, resource: Resource) -> bool:
        labels = getattr(resource, self.field)
        return any(all_hold(alternative, labels) for alternative in self.alternatives)

    def lookups(self) -> list[Lookup]:
        return [
            (self.field, [(requirement.key, value) for value in requirement.values])
            for requirement in self.alternatives[0]
            if requirement.operator == "In" and len(self.alternatives) == 1
        ]

    def _requirements(self, wanted: object) -> tuple[Requirement, ...]:
        if isinstance(wanted, str):
            return parse_selector(wanted)
        if isinstance(wanted, Mapping) and all(isinstance(v, str) for v in wanted.values()):
            return selector_requirements({"matchLabels": dict(wanted)})
        raise ConfigError(f"{self.field} must be a selector string, or a mapping of strings")


def matches_everything(selector: Selector) -> bool:
    return all(
        isinstance(condition, _LabelCondition) and not all(condition.alternatives)
        for condition in selector._conditions
    )


def _listed(field: str, wanted: object) -> list[object]:
    if not isinstance(wanted, (list, tuple, set, frozenset)):
        return [wanted]
    if not wanted:
        raise ConfigError(f"{field} is an empty list, which would match nothing")
    return list(wanted)
