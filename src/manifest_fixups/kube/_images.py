"""Finds the container images that an object names."""

from dataclasses import dataclass

from manifest_fixups._json import JsonObject, JsonPath, dig
from manifest_fixups.kube._paths import values_at
from manifest_fixups.kube._pods import CONTAINER_LISTS, pod_spec_paths

_IN_A_POD = (
    *((field, "*", "image") for field in CONTAINER_LISTS),
    ("volumes", "*", "image", "reference"),
)


@dataclass(frozen=True)
class ImageField:
    """An `image` as it is written, and the `path` to the string that holds it."""

    path: JsonPath
    image: str

    def set(self, body: JsonObject, image: str) -> None:
        """Write another `image` in this place of `body`."""
        dig(body, self.path[:-1])[self.path[-1]] = image


def image_fields(body: JsonObject) -> list[ImageField]:
    """Each place where the object `body` names an image."""
    return [
        ImageField(path, image)
        for pod in pod_spec_paths(body)
        for pattern in _IN_A_POD
        for path, image in values_at(dig(body, pod), pattern, pod)
        if isinstance(image, str)
    ]


def images(body: JsonObject) -> list[str]:
    """The images that the object `body` names, as they are written, once each."""
    return list(dict.fromkeys(field.image for field in image_fields(body)))
