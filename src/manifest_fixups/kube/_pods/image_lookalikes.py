"""Finds what looks like an image in places where it is not certain enough to list or rewrite."""

import re
from collections.abc import Iterable, Iterator

from manifest_fixups._data import JsonObject, JsonPath, strings_in
from manifest_fixups.kube._pods.flags import settings_of
from manifest_fixups.kube._pods.image_places import ImageField

NAME = r"[a-z0-9][a-z0-9._/-]*"
# In a configuration's text, a key such as `natsImage` is the only sign of an image on Docker Hub.
AFTER_IMAGE_KEY = re.compile(rf"""(?:mage|MAGE)["']?\s*[:=]\s*["']?({NAME}):\w""")


def labelled_strings(
    body: JsonObject, found: Iterable[ImageField]
) -> Iterator[tuple[JsonPath, str]]:
    """Each string outside the `found` fields as "key: text", with the key that says what it is."""
    handled = {field.path for field in found}
    names = {path: name for path, name, _ in settings_of(body) if "image" in name.lower()}
    for path, text in strings_in(body):
        if path in handled:
            continue
        if path[-2:] == ("image", "repository"):
            yield path, f"image: {text}:tag"
        else:
            yield path, f"{'image' if path in names else path[-1]}: {text}"
