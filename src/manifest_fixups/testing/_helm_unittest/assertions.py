"""The assertions of helm-unittest, each on the documents of one template."""

import base64
import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from manifest_fixups._data import ABSENT, JsonObject, JsonValue, mapping_at, same
from manifest_fixups._errors import ConfigError
from manifest_fixups.kube._api.patterns import go_pattern
from manifest_fixups.testing._helm_unittest.paths import values_at_path
from manifest_fixups.testing._helm_unittest.rendering import RAW
from manifest_fixups.testing._helm_unittest.snapshots import Snapshots, as_yaml

_GO_TYPES = {
    str: "string",
    int: "int",
    float: "float64",
    bool: "bool",
    type(None): "",
    list: "[]interface {}",
    dict: "map[string]interface {}",
}


@dataclass(frozen=True)
class Subject:
    """What one assertion looks at.

    Args:
        given: Its parameters.
        documents: Those of one template that it has selected.
        count: How many that template has in all.
        snapshots: Those of its test.
        warn: Says that it cannot fail, and why.
    """

    given: JsonObject
    documents: list[JsonObject]
    count: int
    snapshots: Snapshots
    warn: Callable[[str], None]


class Observed(NamedTuple):
    """A `value`, and whether it is as asserted. With None it fails the negation too."""

    holds: bool | None
    value: JsonValue
    expected: JsonValue = ABSENT


Observer = Callable[[Subject], Iterator[Observed]]


def _on_each_value(test: Callable[[JsonValue, JsonObject], bool | None]) -> Observer:
    def observe(subject: Subject) -> Iterator[Observed]:
        for document in subject.documents:
            values = values_at_path(document, str(subject.given.get("path") or ""))
            yield from (Observed(test(value, subject.given), value) for value in values)
            if not values:
                yield Observed(False, ABSENT)

    return observe


def _on_each_field(key: str, test: Callable[[JsonValue, JsonObject], bool | None]) -> Observer:
    return lambda subject: (
        Observed(test(document.get(key), subject.given), document.get(key, ABSENT))
        for document in subject.documents
    )


def _tidied(text: JsonValue) -> str:
    """Return a text without blanks at the ends of lines, and without empty lines at its start."""
    return re.sub(r" +\r?\n", "\n", "<nil>" if text is None else str(text)).lstrip("\n")


def _decoded(text: str, given: JsonObject) -> str | None:
    if not given.get("decodeBase64"):
        return text
    try:
        return base64.b64decode(re.sub("[\r\n]", "", text), validate=True).decode(errors="replace")
    except ValueError:
        return None


def _equals(value: JsonValue, given: JsonObject) -> bool | None:
    if not isinstance(value, str):
        return same(value, given.get("value"))
    text = _decoded(value, given)
    return None if text is None else _tidied(text) == given.get("value")


def _matches(value: JsonValue, given: JsonObject) -> bool | None:
    text = _decoded(value, given) if isinstance(value, str) else None
    return None if text is None else _search(given.get("pattern"))(text)


def _search(pattern: JsonValue) -> Callable[[str], bool]:
    if pattern in (None, "") or not (search := go_pattern(str(pattern))):
        raise ConfigError("its pattern is missing, or is no regular expression of Go's")
    return search


def _has_entries(value: JsonValue, given: JsonObject) -> bool | None:
    content = given.get("content")
    if not (isinstance(value, dict) and isinstance(content, dict)):
        return None
    return all(same(value.get(key), item) for key, item in content.items())


def _contains(value: JsonValue, given: JsonObject) -> bool | None:
    if not isinstance(value, list):
        return None
    fitting = (
        same(item, given.get("content")) or (given.get("any") and _has_entries(item, given))
        for item in value
    )
    count = sum(map(bool, fitting))
    return count > 0 and given.get("count") in (None, count)


def _compares(
    compare: Callable[[Any, Any], bool], value: JsonValue, given: JsonObject
) -> bool | None:
    is_comparable = type(value) is type(given.get("value")) and type(value) in (str, int, float)
    return compare(value, given["value"]) if is_comparable else None


def _lengths(subject: Subject) -> Iterator[Observed]:
    given = subject.given
    paths, count = given.get("paths") or [given.get("path")], given.get("count")
    if bool(given.get("path")) == bool(given.get("paths")) or (count is None and given.get("path")):
        raise ConfigError("it needs either `path` and `count`, or `paths`")
    for document in subject.documents:
        found = [values_at_path(document, str(path)) for path in paths]
        lengths = [len(v) if isinstance(v, list) else 0 for values in found for v in values]
        is_even = len({*lengths, *([] if count is None else [count])}) == 1
        yield Observed(all(found) and is_even, [v for values in found for v in values] or ABSENT)


def _document_count(subject: Subject) -> Iterator[Observed]:
    count = len(subject.documents) if subject.given.get("filterAware") else subject.count
    yield Observed(count == (subject.given.get("count") or 0), count)


def _has_a_document(subject: Subject) -> Iterator[Observed]:
    wanted = {key: subject.given.get(key) or "" for key in ("kind", "apiVersion")}
    wanted |= {key: subject.given[key] for key in ("name", "namespace") if subject.given.get(key)}
    headers = [
        {key: (document | mapping_at(document, "metadata")).get(key) for key in wanted}
        for document in subject.documents
    ]
    if headers:
        holds = (any if subject.given.get("any") else all)(header == wanted for header in headers)
        yield Observed(holds, headers)


def _snapshots(subject: Subject, is_raw: bool = False) -> Iterator[Observed]:
    patterns = [
        mapping_at(subject.given, key).get("pattern") for key in ("matchRegex", "notMatchRegex")
    ]
    for document in subject.documents:
        path = str(subject.given.get("path") or "")
        values = [_tidied(document.get(RAW))] if is_raw else values_at_path(document, path)
        if not values:
            yield Observed(False, ABSENT)
        for value in values:
            value = _without_leading_breaks(value)
            stored = subject.snapshots.next_stored(value)
            if any(patterns):
                found = [bool(p) and _search(str(p).strip())(as_yaml(value)) for p in patterns]
                yield Observed(found == [bool(patterns[0]), False], value)
            elif stored is ABSENT:
                subject.warn("there is no snapshot yet; write it with --update-manifests")
                yield Observed(True, value)
            else:
                yield Observed(same(value, _without_leading_breaks(stored)), value, stored)


def _without_leading_breaks(value: JsonValue) -> JsonValue:
    """Return a value as helm-unittest stores it, in which no text starts with a line break."""
    if isinstance(value, dict):
        return {key: _without_leading_breaks(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_without_leading_breaks, value))
    return value.lstrip("\n") if isinstance(value, str) else value


class Sort(NamedTuple):
    """A sort of assertion: how it observes, the names of its parameters, and of its opposites."""

    observe: Observer
    parameters: str
    opposites: str = ""


_IS_EMPTY = _on_each_value(lambda value, _: not value)
_EXISTS = _on_each_value(lambda *_: True)
_SORTS = {
    "equal": Sort(_on_each_value(_equals), "path value decodeBase64", "notEqual"),
    "equalRaw": Sort(
        _on_each_field(RAW, lambda text, given: _tidied(text) == given.get("value", "")),
        "value",
        "notEqualRaw",
    ),
    "matchRegex": Sort(_on_each_value(_matches), "path pattern decodeBase64", "notMatchRegex"),
    "matchRegexRaw": Sort(
        _on_each_field(RAW, lambda text, given: _matches(_tidied(text), given)),
        "pattern",
        "notMatchRegexRaw",
    ),
    "contains": Sort(_on_each_value(_contains), "path content count any", "notContains"),
    "isSubset": Sort(_on_each_value(_has_entries), "path content", "isNotSubset"),
    "exists": Sort(_EXISTS, "path", "notExists isNull"),
    "isNotNull": Sort(_EXISTS, "path"),
    "isNullOrEmpty": Sort(_IS_EMPTY, "path", "isNotNullOrEmpty isNotEmpty"),
    "isEmpty": Sort(_IS_EMPTY, "path"),
    "isType": Sort(
        _on_each_value(lambda value, given: _GO_TYPES.get(type(value)) == given.get("type")),
        "path type",
        "isNotType",
    ),
    "greaterOrEqual": Sort(
        _on_each_value(partial(_compares, operator.ge)), "path value", "notGreaterOrEqual"
    ),
    "lessOrEqual": Sort(
        _on_each_value(partial(_compares, operator.le)), "path value", "notLessOrEqual"
    ),
    "lengthEqual": Sort(_lengths, "path paths count", "notLengthEqual"),
    "isKind": Sort(_on_each_field("kind", lambda kind, given: kind == given.get("of")), "of"),
    "isAPIVersion": Sort(
        _on_each_field("apiVersion", lambda name, given: name == given.get("of")), "of"
    ),
    "hasDocuments": Sort(_document_count, "count filterAware"),
    "containsDocument": Sort(_has_a_document, "kind apiVersion name namespace any"),
    "matchSnapshot": Sort(_snapshots, "path matchRegex notMatchRegex"),
    "matchSnapshotRaw": Sort(partial(_snapshots, is_raw=True), ""),
    # This one looks at Helm's error, and at no document.
    "failedTemplate": Sort(lambda _: iter(()), "errorMessage errorPattern", "notFailedTemplate"),
}
# Each name has the name of its plain form, its sort, and whether it is the opposite of that.
ASSERTIONS = {
    name: (plain, sort, name != plain)
    for plain, sort in _SORTS.items()
    for name in (plain, *sort.opposites.split())
}
