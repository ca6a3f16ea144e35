"""Finds the container images that an object names."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from manifest_fixups._data import JsonObject, JsonPath, JsonValue, dig, strings_in, values_at
from manifest_fixups.kube._api import group_kind, is_built_in
from manifest_fixups.kube._pods.finding import CONTAINER_LISTS, pod_spec_paths
from manifest_fixups.kube._pods.image_names import ImageName
from manifest_fixups.kube._pods.image_table import IMAGE_PATHS

_FLAG = re.compile(r"--?[\w.-]+=")
_REGISTRY = re.compile(r"(?:localhost|[\w.-]+\.[a-z]{2,}|[0-9.]{7,}|[\w.-]+(?=:))(?::[0-9]+)?/")
# A taint such as example.com/gpu:NoSchedule, or a label with its value, has the shape of an image.
_LOOKALIKE = re.compile(
    r"(?:[^/]*\.)?kubernetes\.io/.*|.*:(?:NoSchedule|PreferNoSchedule|NoExecute)"
)


@dataclass(frozen=True)
class ImageField:
    """An `image` as it is written, in the string at `path`, after a `prefix` such as "--image="."""

    path: JsonPath
    image: str
    prefix: str = ""

    def set(self, body: JsonObject, image: str) -> None:
        """Write another `image` in this place of `body`."""
        dig(body, self.path[:-1])[self.path[-1]] = self.prefix + image


def image_fields(body: JsonObject, further: Iterable[Sequence[str]] = ()) -> list[ImageField]:
    """Each place for an image in the object `body`, also where a template still stands for one.

    Those are containers, image volumes, well-known operators' fields, and the paths in `further`.
    A container's variable or argument, and any field `image` of a custom kind, is one if it has a
    registry and a tag or digest.
    """
    kind = group_kind(body)
    patterns = [path.split("/") for path in IMAGE_PATHS.get(kind, ())]
    known = [found for pattern in patterns for found in values_at(body, pattern)]
    containers = [(path[:-1], dig(body, path[:-1])) for path, _ in known]
    for pod in pod_spec_paths(body):
        spec = dig(body, pod)
        own = [each for field in CONTAINER_LISTS for each in values_at(spec, (field, "*"), pod)]
        known += [found for path, each in own for found in values_at(each, ["image"], path)]
        known += values_at(spec, ("volumes", "*", "image", "reference"), pod)
        containers += own
    fields = [ImageField(path, image) for path, image in known if isinstance(image, str)]
    fields += (each for pattern in further for each in _asked_for(body, pattern))
    fields += (each for path, container in containers for each in _passed_to(container, path))
    if not is_built_in(*kind):
        named = ((path, text) for path, text in strings_in(body) if path[-1] == "image")
        fields += (ImageField(path, text) for path, text in named if _is_unmistakable(text))
    return list({field.path: field for field in fields}.values())


def images(body: JsonObject) -> list[str]:
    """The images that the object `body` names, as they are written, once each."""
    written = dict.fromkeys(field.image for field in image_fields(body))
    return [text for text in written if ImageName.parse(text).is_complete]


def _passed_to(container: JsonValue, start: JsonPath) -> Iterator[ImageField]:
    for pattern in (("env", "*", "value"), ("args", "*"), ("command", "*")):
        for path, text in values_at(container, pattern, start):
            if (
                isinstance(text, str)
                and "/" in text
                and _is_unmistakable((field := _after_flag(path, text)).image)
            ):
                yield field


def _asked_for(body: JsonObject, pattern: Sequence[str]) -> Iterator[ImageField]:
    # Of a whole command line, only a word with a tag or a slash is taken for an image.
    every_word = tuple(pattern[-2:]) in (("args", "*"), ("command", "*"))
    for path, text in values_at(body, pattern):
        if isinstance(text, str):
            field = _after_flag(path, text)
            image = ImageName.parse(field.image)
            has_shape = "/" in image.name or (
                image.tag and not re.search(r"\.|^localhost$", image.name)
            )
            if not every_word or (image.is_complete and has_shape):
                yield field


def _after_flag(path: JsonPath, text: str) -> ImageField:
    prefix = flag[0] if (flag := _FLAG.match(text)) else ""
    return ImageField(path, text.removeprefix(prefix), prefix)


def _is_unmistakable(text: str) -> bool:
    image = ImageName.parse(text)
    is_pinned = bool(image.tag or image.digest) and image.is_complete
    return is_pinned and bool(_REGISTRY.match(text)) and not _LOOKALIKE.fullmatch(text)
