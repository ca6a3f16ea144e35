"""Assertions whose failures show the object, the path and both values."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from manifest_fixups._data import ABSENT, JsonValue, differences, dig, pointer, pointer_steps, same
from manifest_fixups._errors import FixupError
from manifest_fixups._model import Manifest, Resource, Transform, dumps, loads
from manifest_fixups._model.embedded import entered
from manifest_fixups._model.paths import NoSuchItem, about_item, dotted_steps, paths_in
from manifest_fixups._model.runner import pair_up
from manifest_fixups.analysis import definitions
from manifest_fixups.checks._check import check
from manifest_fixups.kube import has_field
from manifest_fixups.kube._api.secrets import DATA_FIELDS, MASK, is_secret
from manifest_fixups.testing._helpers import Objects, each_of, some_of
from manifest_fixups.testing._matchers import denied_paths, fits, why_it_is_blind

__all__ = ["ABSENT", "assert_passes_check", "assert_same", "assert_transform", "assert_values"]

__tracebackhide__ = True  # pytest then points at the test's line, not at this file


def assert_values(
    objects: Objects,
    expected: Mapping[str, JsonValue],
    *,
    crds: Objects = (),
    allow_empty: bool = False,
) -> None:
    """Assert that all `objects` have the `expected` values at these paths, where * is any.

    A path is a JSON Pointer, or has dots as in "spec.containers[name=web].image".
    A value may also be a matcher, a compiled regular expression, a type or any predicate. ABSENT
    expects that there is none, and fails for a path that the kind's schema does not have. `crds`
    gives the schemas of custom kinds. No object at all is a failure, unless `allow_empty`.
    """
    resources = each_of(objects) if allow_empty else some_of(objects)
    if not expected:
        raise AssertionError("there is no value to assert on")
    defined = definitions([*each_of(crds), *resources])
    asked = [
        (resource, body, steps, wanted)
        for resource, whole in zip(resources, map(Resource.read, resources), strict=True)
        for pattern, wanted in expected.items()
        for body in [_entered(resource, whole, pattern)]
        for steps in _paths(resource, body, pattern)
    ]
    fail_with(
        f"{resource} {pointer(denied)}: a {resource.kind} has no such field, so it is always absent"
        for resource, body, steps, wanted in asked
        for denied in ([*steps, *path] for path in denied_paths(wanted))
        if not _may_have(body, denied, defined.get(resource.group_kind))
    )
    fail_with(
        f"{resource} {problem}"
        for resource, body, steps, wanted in asked
        for problem in _misfits(body, steps, wanted)
    )


def _paths(resource: Resource, body: JsonValue, pattern: str) -> list[list[str]]:
    if pattern[:1] in ("/", ""):
        return [pointer_steps(pattern)]
    try:
        return [list(map(str, path)) for path in paths_in(body, dotted_steps(pattern))]
    except NoSuchItem as error:
        raise AssertionError(f"{resource} {pattern}: {about_item(error)}") from None


def _entered(resource: Resource, body: JsonValue, pattern: str) -> JsonValue:
    try:
        return entered(
            body, pointer_steps(pattern) if pattern[:1] == "/" else dotted_steps(pattern)
        )
    except FixupError as error:
        raise AssertionError(f"{resource} {error.message}") from None


def _may_have(body: JsonValue, steps: list[str], crd: Resource | None) -> bool:
    # A file inside a ConfigMap or a Secret has no schema.
    if (
        len(steps) > 2
        and steps[0] in DATA_FIELDS
        and isinstance(dig(body, steps[:2]), (dict, list))
    ):
        return True
    # The object itself may show a field that is newer than the bundled schemas.
    is_there = any(found is not ABSENT for _, found in _values_at(body, steps, ""))
    return is_there or has_field(body, steps, crd.read() if crd else None) is not False


def _misfits(body: JsonValue, steps: list[str], wanted: object) -> Iterator[str]:
    # Below an item that is not there everything is absent, which would prove nothing.
    for depth, step in enumerate(steps, 1):
        if step == "*" or (step.isdigit() and depth < len(steps) and wanted is ABSENT):
            items = _values_at(body, steps[:depth], "")
            if missing := [path for path, item in items if item is ABSENT]:
                yield from (
                    f"{path}: got <absent>, but an item has to be there" for path in missing
                )
                return
    for path, found in _values_at(body, steps, ""):
        if not fits(found, wanted):
            got = _shown(body, path, found, wanted)
            yield f"{path}: got {got!r}, expected {wanted!r}{why_it_is_blind(found, wanted)}"


def _shown(body: JsonValue, path: str, found: JsonValue, wanted: object) -> JsonValue:
    """Return a found value for a failure's message, masked if it is an unexpected secret."""
    steps = pointer_steps(path)
    is_asked_for = len(steps) > 1 and wanted is not ABSENT
    holds_values = is_secret(body) and any(step in DATA_FIELDS for step in steps[:1])
    if is_asked_for or not holds_values or found is ABSENT:
        return found
    return dict.fromkeys(found, MASK) if isinstance(found, dict) else MASK


def _values_at(value: JsonValue, steps: list[str], path: str) -> Iterator[tuple[str, JsonValue]]:
    if not steps:
        yield path, value
        return
    children = {str(i): item for i, item in enumerate(value)} if isinstance(value, list) else value
    children = children if isinstance(children, dict) else {}
    for key in children if steps[0] == "*" and children else steps[:1]:
        yield from _values_at(children.get(key, ABSENT), steps[1:], f"{path}/{key}")


def assert_same(actual: Objects | str, expected: Objects | str) -> None:
    """Assert that `actual` and `expected` mean the same, in any order. Either may be YAML."""
    fail_with(mismatches(_resources(actual), _resources(expected)))


def mismatches(actual: list[Resource], expected: list[Resource]) -> Iterator[str]:
    waiting: dict[object, list[Resource]] = {}
    for resource in expected:
        waiting.setdefault(resource.identity, []).append(resource)
    for resource in actual:
        if twins := waiting.get(resource.identity):
            twin = twins.pop(twins.index(resource) if resource in twins else 0)
            yield from differing_values(resource, twin)
        else:
            yield f"{resource!r} was not expected"
    yield from (f"{resource!r} is missing" for twins in waiting.values() for resource in twins)


def differing_values(actual: Resource, expected: Resource) -> Iterator[str]:
    if actual.text != expected.text:
        body = actual.read()
        for found in differences(expected.read(), body):
            shown = _shown(body, found.path, found.new, found.old)
            yield f"{actual} {found.path}: got {shown!r}, expected {found.old!r}"


def assert_transform(
    transform: Transform,
    given: Objects | str,
    *,
    changes: Mapping[str, Mapping[str, JsonValue]] | None = None,
    added: Iterable[str] = (),
    removed: Iterable[str] = (),
) -> Manifest:
    """Assert that `transform` makes exactly these changes to `given`, and none in a second run.

    Objects are named Kind/name, in `added`, `removed` and `changes`. The last gives the new value
    at every path that changes, with ABSENT for a removal. Returns the result.
    """
    before = Manifest(resource.copy() for resource in _resources(given))
    after = before.apply(transform)
    problems: list[str] = []
    new: list[str] = []
    gone: list[str] = []
    unmet = dict(changes or {})
    for old, result in pair_up(before, after):
        if old is None:
            new.append(str(result))
        elif result is None:
            gone.append(str(old))
        else:
            unmet.pop(str(old), None)
            problems += _unexpected(old, result, (changes or {}).get(str(old), {}))
    problems += [f"{name} is not among the objects that stayed" for name in unmet]
    for verb, got, wanted in (
        ("added", new, added),
        ("removed", gone, removed),
    ):
        if (names := sorted(got)) != (wanted_names := sorted(wanted)):
            problems.append(f"{verb}: got {names}, expected {wanted_names}")
    reread = loads(dumps(after), allow_empty=True)
    again = reread.apply(transform)
    problems += [f"as written, {line}" for line in mismatches(list(reread), list(after))]
    if dumps(again) != dumps(reread):
        lines = list(mismatches(list(again), list(reread))) or ["the order or the text changes"]
        problems += [f"not idempotent: {line}" for line in lines]
    fail_with(problems)
    return after


def _unexpected(old: Resource, new: Resource, wanted: Mapping[str, JsonValue]) -> Iterator[str]:
    before, after = old.read(), new.read()
    asked = [(text, steps) for text in wanted for steps in _paths(old, after, text)]
    for pattern, steps in asked:
        value = wanted[pattern]
        for path, found in _values_at(after, steps, ""):
            if not same(found, value):
                yield f"{old} {path}: got {found!r}, expected {value!r}"
        if same(*([found for _, found in _values_at(body, steps, "")] for body in (before, after))):
            yield f"{old} {pattern}: did not change"
    patterns = [steps for _, steps in asked]

    def uncovered(steps: list[str], value: JsonValue) -> bool:
        if any(
            len(p) <= len(steps) and all(a in ("*", b) for a, b in zip(p, steps, strict=False))
            for p in patterns
        ):
            return False
        if isinstance(value, dict) and value:  # a new mapping may be described key by key
            return any(uncovered([*steps, key], item) for key, item in value.items())
        return True

    for difference in differences(before, after):
        fresh = difference.new if difference.old is ABSENT or difference.old is None else None
        if uncovered(pointer_steps(difference.path), fresh):
            yield f"{old} {difference.path}: got {difference.new!r}, expected {difference.old!r}"


def assert_passes_check(objects: Objects | str, *, strict: bool = False, **options: Any) -> None:
    """Assert that `check` finds no error in `objects`, and with `strict` no warning.

    The `options` are those of `check`.

    A chart's objects are in their release's namespace. No object at all is a failure.
    """
    resources = some_of(_resources(objects) if isinstance(objects, str) else objects)
    # Helm installs what names no namespace into that of its release.
    homes = {
        resource.origin.release_namespace or "default"
        for resource in resources
        if resource.origin.release
    }
    if len(homes) == 1:
        options.setdefault("namespace", homes.pop())
    fail_with(
        str(finding)
        for finding in check(Manifest(resources), **options)
        if finding.severity == "error" or (strict and finding.severity == "warning")
    )


def fail_with(problems: Iterable[str], advice: str = "") -> None:
    if listed := list(problems):
        raise AssertionError("\n".join([*listed, advice]).strip())


def _resources(objects: Objects | str) -> list[Resource]:
    if isinstance(objects, str):
        from textwrap import dedent

        return list(loads(dedent(objects), allow_empty=True))
    return each_of(objects)
