"""The values that no part of a review may show."""

import re
from collections.abc import Iterator
from dataclasses import replace

from manifest_fixups._apps import GROUP
from manifest_fixups._data import JsonObject, JsonValue, dig, pointer, strings_in
from manifest_fixups._review.side import Side
from manifest_fixups.analysis._diff import Masker, ObjectDiff
from manifest_fixups.kube._api import MASK

# Many settings speak of a secret and only name one, such as `secretName` and `key`.
_CREDENTIAL = re.compile(
    r"""(?i)(password|passwd|token|(api|access|private|secret)[-_]?key|client[-_]?secret)["']?:"""
    r"|://[^/@\s]*:[^/@\s]*@"
)
# These parts of an Application may hold what becomes a Secret.
_VALUES = re.compile(
    r"/spec/sources?(/\d+)?/(helm/(values|valuesObject|parameters)|plugin/(env|parameters)"
    r"|kustomize/patches)(/|$)"
)


def masker_of(*sides: Side) -> Masker:
    """A parent's render shows an app's values in the clear, also where that app is not rendered."""
    objects = (each for side in sides for found in side.manifests.values() for each in found)
    settings = {line for s in sides for app in s.apps.values() for line in _settings(app.sources)}
    return Masker.of_secrets_in(objects, filter(_CREDENTIAL.search, settings))


def without_unknown_values(change: ObjectDiff, *sides: Side) -> ObjectDiff:
    """Where an app is not rendered, nothing tells which of its values are secret."""
    name = change.identity.name
    is_unknown = any(name in side.apps and name not in side.manifests for side in sides)
    if (change.identity.group, change.identity.kind) != (GROUP, "Application") or not is_unknown:
        return change
    fields = (
        replace(f, old=_masked(f.old, f.path), new=_masked(f.new, f.path)) for f in change.fields
    )
    return replace(change, fields=tuple(fields), body=_masked(change.body, ""))


def _masked(value: JsonValue, path: str) -> JsonValue:
    if isinstance(value, dict):
        return {key: _masked(each, path + pointer([key])) for key, each in value.items()}
    if isinstance(value, list):
        return [_masked(each, f"{path}/{index}") for index, each in enumerate(value)]
    return MASK if value is not None and _VALUES.match(path) else value


def _settings(sources: list[JsonObject]) -> Iterator[str]:
    for path, text in strings_in(sources):
        name = dig(sources, (*path[:-1], "name")) if path[-1] in ("value", "string") else path[-1]
        yield from text.splitlines() if path[-1] == "values" else [f"{name}: {text}"]
