"""The values that no part of a review may show."""

import re
from collections.abc import Iterator

from manifest_fixups._data import JsonObject, dig, strings_in
from manifest_fixups._review.side import Side
from manifest_fixups.analysis._diff import Masker

# Many settings speak of a secret and only name one, such as `secretName` and `key`.
_CREDENTIAL = re.compile(
    r"""(?i)(password|passwd|token|(api|access|private|secret)[-_]?key|client[-_]?secret)["']?:"""
)


def masker_of(*sides: Side) -> Masker:
    """A parent's render shows an app's values in the clear, also where that app is not rendered."""
    objects = (each for side in sides for found in side.manifests.values() for each in found)
    settings = {line for s in sides for app in s.apps.values() for line in _settings(app.sources)}
    return Masker.of_secrets_in(objects, filter(_CREDENTIAL.search, settings))


def _settings(sources: list[JsonObject]) -> Iterator[str]:
    for path, text in strings_in(sources):
        name = dig(sources, (*path[:-1], "name")) if path[-1] in ("value", "string") else path[-1]
        yield from text.splitlines() if path[-1] == "values" else [f"{name}: {text}"]
