"""Explains why a selector matched nothing."""

from collections.abc import Iterable

from manifest_fixups._model.resource import Resource
from manifest_fixups._model.select.selector import Selector

_MOST_SHOWN = 3
_UNKNOWN_ORIGIN = {
    "release": "releases are known only where we run the renderer",
    "source": "no object has Helm's '# Source:' comment",
}


def nothing_matches(selector: Selector, resources: Iterable[Resource]) -> str:
    """The message, with the objects that came closest."""
    resources = list(resources)
    for field, cause in _UNKNOWN_ORIGIN.items():
        asked = getattr(selector, field) is not None
        if asked and not any(getattr(resource.origin, field) for resource in resources):
            return f"nothing matches {selector}: {cause}"
    misses = []
    for resource in resources:
        failed = [each.field for each in selector._conditions if not each.holds(resource)]
        distance = sum(1 - _likeness(selector, field, resource) for field in failed)
        if distance < len(selector._conditions) - 0.5:
            named = resource._with_namespace()
            misses.append((distance, f"{named} (differs in {' and '.join(failed)})"))
    misses.sort(key=lambda miss: miss[0])
    nearest = ", ".join(text for _, text in misses[:_MOST_SHOWN])
    return f"nothing matches {selector}" + (f"; near misses: {nearest}" if nearest else "")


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
