"""Explains why a selector matched nothing, and tells a typo from an absent object."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from manifest_fixups._errors import SelectionError
from manifest_fixups._model.resource import Resource
from manifest_fixups._model.selector import Selector
from manifest_fixups._typos import meant_by
from manifest_fixups.kube import BUILT_IN_NAMESPACES
from manifest_fixups.kube._api.kinds import known_kinds
from manifest_fixups.kube._apply.turns import HOOK_NAMES
from manifest_fixups.options import suggestion

_MOST_SHOWN = 3
_UNKNOWN_ORIGIN = {
    "release": "releases are known only where manifest-fixups runs the renderer",
    "source": "no object has Helm's '# Source:' comment",
}
_TEXT_FIELDS = ("group", "kind", "name", "namespace", "hook", "release", "source")


def nothing_matches(selector: Selector, resources: Iterable[Resource]) -> str:
    """Return the message for a selector that matches nothing, with the closest objects."""
    resources = list(resources)
    for field, cause in _UNKNOWN_ORIGIN.items():
        asked = getattr(selector, field) is not None
        if asked and not any(getattr(resource.origin, field) for resource in resources):
            return f"nothing matches {selector}: {cause}"
    misses = []
    for resource in resources:
        failed = [
            condition.field for condition in selector._conditions if not condition.holds(resource)
        ]
        distance = sum(1 - _likeness(selector, field, resource) for field in failed)
        if distance < len(selector._conditions) - 0.5:
            named = resource._with_namespace()
            misses.append((distance, f"{named} (differs in {' and '.join(failed)})"))
    misses.sort(key=lambda miss: miss[0])
    nearest = ", ".join(text for _, text in misses[:_MOST_SHOWN])
    return f"nothing matches {selector}" + (f"; closest: {nearest}" if nearest else "")


def _likeness(selector: Selector, field: str, resource: Resource) -> float:
    from difflib import SequenceMatcher

    found = resource.origin.source if field == "source" else getattr(resource, field, None)
    wanted = getattr(selector, field)
    patterns = wanted if isinstance(wanted, (list, tuple)) else [wanted]
    ratios = (
        SequenceMatcher(None, text.lower(), found.lower()[:253]).ratio()
        for pattern in patterns
        if isinstance(text := getattr(pattern, "pattern", pattern), str) and isinstance(found, str)
    )
    return max(ratios, default=0)


def first_typo(selector: Selector, resources: Iterable[Resource], is_a_miss: bool) -> str | None:
    """Return a message about a selector's word that is one typo from a word that exists.

    Of a selector that is no miss, only lists are looked at, since they can hide such a word.
    """
    for field, words in _words_of(selector):
        if not is_a_miss and len(words) == 1:
            continue
        present = {word for resource in resources for word in _present(field, resource)}
        for word in sorted(set(words) - present - _vocabulary(field)):
            candidates = sorted(present | _vocabulary(field))
            if meant := meant_by(word, candidates):
                return f"no object has the {field.rstrip('s')} {word!r}; did you mean {meant!r}?"
    return None


def cannot_be_misspelt(selector: Selector, resources: Collection[Resource]) -> bool:
    """Say whether a selector misses for certain without a typo, as `kind: Secret` may."""
    given = dict(_words_of(selector))
    known = [field for field, words in given.items() if _vocabulary(field).issuperset(words)]
    if not known:
        return False
    return not any(map(Selector(**{field: given[field] for field in known}), resources))


def _words_of(selector: Selector) -> Iterator[tuple[str, list[str]]]:
    for field in _TEXT_FIELDS:
        wanted = getattr(selector, field)
        patterns = wanted if isinstance(wanted, (list, tuple)) else [wanted]
        words = [
            pattern
            for pattern in patterns
            if isinstance(pattern, str) and not set(pattern) & set("*?[")
        ]
        if words:
            yield field, words
    for field, pairs in selector._lookups:
        if field in ("labels", "annotations"):
            yield field, ["{}={}".format(*pair) for pair in pairs]  # type: ignore[misc]


def _present(field: str, resource: Resource) -> Iterable[str]:
    if field in ("labels", "annotations"):
        return map("=".join, getattr(resource, field).items())
    if field == "hook":
        return resource.hooks
    return [getattr(resource.origin if field in ("release", "source") else resource, field) or ""]


def _vocabulary(field: str) -> frozenset[str]:
    """Return the values of a field that are meaningful in any stream."""
    if field == "kind":
        return known_kinds()
    return {"namespace": BUILT_IN_NAMESPACES, "hook": HOOK_NAMES}.get(field, frozenset())


def refuse_misspelt(
    selector: Selector, resources: list[Resource], templates: Sequence[str]
) -> None:
    """Fail if a test's selection is empty because of a typo, and not because a feature is off."""
    if selector.kind and (typo := first_typo(Selector(kind=selector.kind), resources, True)):
        raise SelectionError(typo)
    known = {
        *templates,
        *(resource.origin.source for resource in resources if resource.origin.source),
    }
    wanted = selector.source if isinstance(selector.source, (list, tuple)) else [selector.source]
    for glob in (pattern for pattern in wanted if templates and isinstance(pattern, str)):
        if not any(fnmatchcase(word, glob) for word in known):
            raise SelectionError(f"the chart has no template {glob!r}; {suggestion(glob, known)}")
