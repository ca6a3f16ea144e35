"""Finds what looks like an image in places where it is not certain enough to list or rewrite."""

import re
from collections.abc import Iterable, Iterator

from manifest_fixups._data import JsonObject, JsonPath
from manifest_fixups.kube._pods.image_places import ImageField, is_push_target
from manifest_fixups.kube._pods.texts import texts_of

NAME = r"[a-z0-9][a-z0-9._/-]*"
# In a configuration's text, a key such as `natsImage` is the only sign of an image on Docker Hub.
# What follows "data:" is a picture.
AFTER_IMAGE_KEY = re.compile(rf"""(?:mage|MAGE)["']?\s*[:=]\s*["']?(?!data:)({NAME}):\w""")


def labelled_strings(
    body: JsonObject, found: Iterable[ImageField]
) -> Iterator[tuple[JsonPath, str]]:
    """Each string outside the `found` fields as "key: text", with the key that says what it is."""
    handled = {field.path for field in found}
    for text in texts_of(body):
        if text.path in handled or is_push_target(text.path):
            continue
        if text.path[-2:] == ("image", "repository"):
            yield text.path, f"image: {text.value}:tag"
        else:
            is_for_an_image = text.sort != "field" and "image" in text.name.lower()
            yield text.path, f"{'image' if is_for_an_image else text.name}: {text.value}"
