"""Finds the images that an object names outside its image fields, as in a configuration file."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from manifest_fixups._data import JsonObject, dig, mapping_at
from manifest_fixups.kube._api.kinds import group_kind, is_built_in
from manifest_fixups.kube._pods.finding import OTHER_IMAGES, POLICY_GROUPS, WITH_VALUES
from manifest_fixups.kube._pods.images import (
    ImageField,
    ImageName,
    has_registry,
    is_push_target,
    is_unmistakable,
)
from manifest_fixups.kube._pods.texts import Text, texts_of

# A word needs a slash or a tag to be worth a look. What follows "data:" is a picture.
_WORD = re.compile(
    r"(?:(?<![\w./@:$-])|(?<=:-))(?!data:)[a-z0-9][\w.-]*[/:][\w./:@-]*\w",
    re.ASCII,
)
_AFTER_IMAGE_KEY = re.compile(r"""(?i)image(?:_?name)?\\?["']?(?:\s*[:=]\s*| +)\\?["']?$""")
_BUILDS = re.compile(r"(?i)\b(?:push|destination|output|build|tag)\b")


@dataclass(frozen=True)
class ImageMention:
    """An `image` whose name is written between `start` and `end` of a `text`.

    Where a chart's values split an image, the text has its registry alone, and `rest` the path.
    One that is not `certain` may be something else, or may be pushed and not pulled.
    """

    text: Text
    start: int
    end: int
    image: ImageName
    certain: bool
    rest: str = ""


def may_mention_images(document: str) -> bool:
    """Say whether the text of a document that has no image field is worth reading for images."""
    return bool(re.search(r"mage|MAGE|\.[a-z]{2,}(?::\d+)?/[\w./-]+[:@]\w", document))


def image_mentions(body: JsonObject, fields: Iterable[ImageField]) -> Iterator[ImageMention]:
    """Yield what looks like an image in `body`, outside the image `fields`."""
    handled, (group, _) = {field.path for field in fields}, group_kind(body)
    is_about_images = group.endswith(POLICY_GROUPS + OTHER_IMAGES)
    for text in texts_of(body):
        is_typed = text.path[0] == "apiVersion" or "labels" in text.path
        if (
            text.path in handled
            or is_typed
            or is_push_target(text.path)
            or is_push_target((text.name,))
        ):
            continue
        for mention in _in_parts(body, text) or _in_text(text):
            yield replace(mention, certain=False) if is_about_images else mention


def _in_parts(body: JsonObject, text: Text) -> list[ImageMention]:
    """Return the image whose name starts in `text`, if other fields have its path or its tag."""
    parts = mapping_at(dig(body, text.path[:-1]))
    path = parts.get("repository") or parts.get("image")
    tag = str(parts.get("tag") or parts.get("version") or "")
    is_for_image = "image" in parts or "image" in str(text.path[-2:-1]).lower()
    if is_built_in(*group_kind(body)) or not (is_for_image and isinstance(path, str)):
        return []
    first_key = next(key for key in ("registry", "repository", "image") if parts.get(key))
    rest = f"/{path}" if first_key == "registry" else ""
    image = ImageName.parse(text.value + rest)
    if text.name != first_key or not image.is_complete or not (tag or has_registry(image.name)):
        return []
    # A chart may have a registry among its own defaults, and an `image` may be a machine's disk.
    is_pinned = first_key == "repository" and group_kind(body) not in WITH_VALUES
    certain = has_registry(image.name) or is_pinned
    end = len(text.value) if rest else len(image.name)
    rest = image.name[end:]
    return [ImageMention(text, 0, end, replace(image, tag=image.tag or tag), certain, rest)]


def _in_text(text: Text) -> Iterator[ImageMention]:
    for found in _WORD.finditer(text.value):
        image = ImageName.parse(found[0])
        if not image.is_complete:
            continue
        line = text.value[max(0, found.start() - 200) : found.start()].rpartition("\n")[2]
        is_whole_value = found[0] == text.value and "image" in text.plain_name
        is_named = is_whole_value or bool(_AFTER_IMAGE_KEY.search(line))
        is_pinned = is_unmistakable(found[0]) or (is_named and bool(image.tag or image.digest))
        if is_pinned or has_registry(image.name):
            certain = (is_pinned or is_named) and text.sort != "binary" and not _BUILDS.search(line)
            yield ImageMention(text, found.start(), found.start() + len(image.name), image, certain)
