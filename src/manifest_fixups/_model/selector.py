"""Says which objects are meant."""

from __future__ import annotations

import re

from manifest_fixups._errors import ConfigError
from manifest_fixups._kube import label_selectors
from manifest_fixups._record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Hashable, Iterable, Mapping
    from typing import Any, TypeAlias

    from manifest_fixups._model.resource import Resource

    Pattern: TypeAlias = str | re.Pattern[str]
    Test: TypeAlias = Callable[[Resource], bool]
    Demand: TypeAlias = tuple[str, list[Hashable]]  # a field, and values of which it needs one

NAME_START = "name start"  # stands for a field in the demand of a glob such as web-*
_MOST_NEAR_MISSES = 3
_OLD_TEST_HOOKS = {"test-success": "test", "test-failure": "test"}


class Selector(Record):
    """Matches the objects for which every given field holds.

    `labels` and `annotations` are Kubernetes selectors or mappings. The rest are globs, or
    compiled regular expressions that must match whole. The core group, and no namespace, are "".
    """

    group: Pattern | None = None
    version: Pattern | None = None
    kind: Pattern | None = None
    name: Pattern | None = None
    namespace: Pattern | None = None
    labels: str | Mapping[str, str] | None = None
    annotations: str | Mapping[str, str] | None = None
    hook: Pattern | None = None
    release: Pattern | None = None

    if not TYPE_CHECKING:

        def __init__(self, **fields):
            super().__init__(**fields)
            given = {field: value for field, value in fields.items() if value is not None}
            self.__dict__["_tests"] = {field: _test(field, given[field]) for field in given}
            self.__dict__["_demands"] = _demands(self)

    def __call__(self, resource: Resource) -> bool:
        return all(test(resource) for test in self.__dict__["_tests"].values())

    def __str__(self) -> str:
        given = {field: getattr(self, field) for field in self.__dict__["_tests"]}
        shown = (f"{field}={getattr(value, 'pattern', value)!r}" for field, value in given.items())
        return ", ".join(shown) or "any object"

    def __repr__(self) -> str:
        return f"Selector({self if self.__dict__['_tests'] else ''})"


def demands_of(selector: Selector) -> list[Demand]:
    """What every match has, as far as it can be looked up. A label is its key and value."""
    return selector.__dict__["_demands"]  # type: ignore[no-any-return]


def _demands(selector: Selector) -> list[Demand]:
    if name := _exact(selector.name):
        return [("name", [name])]  # rare enough that no other is worth a table
    demands: list[Demand] = [
        (field, [text])
        for field in ("kind", "group", "namespace")
        if (text := _exact(getattr(selector, field))) is not None
    ]
    if isinstance(selector.name, str) and (start := re.split(r"[*?[]", selector.name)[0]):
        demands.append((NAME_START, [start]))
    for field in ("labels", "annotations"):
        for each in _requirements(field, getattr(selector, field) or ""):
            if each.operator == "In":
                demands.append((field, [(each.key, value) for value in each.values]))
    return demands


def _exact(pattern: Pattern | None) -> str | None:
    """The one string that a pattern matches, if there is only one."""
    return pattern if isinstance(pattern, str) and not set(pattern) & set("*?[") else None


def nothing_matches(selector: Selector, resources: Iterable[Resource]) -> str:
    """The message for a selector that matched nothing, with the objects that came closest."""
    from difflib import SequenceMatcher

    tests: dict[str, Test] = selector.__dict__["_tests"]

    def likeness(field: str, resource: Resource) -> float:
        wanted, found = getattr(selector, field), getattr(resource, field, None)
        wanted = getattr(wanted, "pattern", wanted)
        if not (isinstance(wanted, str) and isinstance(found, str)):
            return 0
        return SequenceMatcher(None, wanted.lower(), found.lower()[:253]).ratio()

    resources = list(resources)
    if "release" in tests and not any(resource.origin.release for resource in resources):
        return f"nothing matches {selector}: releases are known only where we run the renderer"
    misses = []
    for resource in resources:
        failed = [field for field, test in tests.items() if not test(resource)]
        distance = sum(1 - likeness(field, resource) for field in failed)
        if distance < len(tests) - 0.5:
            named = resource._with_namespace()
            misses.append((distance, f"{named} (differs in {' and '.join(failed)})"))
    misses.sort(key=lambda miss: miss[0])
    nearest = ", ".join(text for _, text in misses[:_MOST_NEAR_MISSES])
    return f"nothing matches {selector}" + (f"; near misses: {nearest}" if nearest else "")


def _test(field: str, wanted: Any) -> Test:
    if field in ("labels", "annotations"):
        requirements = _requirements(field, wanted)
        return lambda resource: label_selectors.all_hold(requirements, getattr(resource, field))
    matches = _matcher(field, wanted)
    if field == "hook":
        return lambda resource: any(
            matches(hook) or matches(_OLD_TEST_HOOKS.get(hook, hook)) for hook in resource.hooks
        )
    if field == "release":
        return lambda resource: matches(resource.origin.release or "")
    return lambda resource: matches(getattr(resource, field) or "")


def _requirements(field: str, wanted: Any) -> tuple[label_selectors.Requirement, ...]:
    if isinstance(wanted, str):
        return label_selectors.parse(wanted)
    if hasattr(wanted, "items") and all(isinstance(value, str) for value in wanted.values()):
        return label_selectors.from_object({"matchLabels": dict(wanted)})
    raise ConfigError(f"{field} must be a selector string, or a mapping of strings")


def _matcher(field: str, wanted: object) -> Callable[[str], bool]:
    if not isinstance(wanted, (str, re.Pattern)):
        raise ConfigError(f"{field} must be a string or a compiled regular expression")
    if _exact(wanted) is not None:
        return lambda text: text == wanted
    from fnmatch import translate

    pattern = re.compile(translate(wanted) if isinstance(wanted, str) else wanted)
    return lambda text: pattern.fullmatch(text) is not None
