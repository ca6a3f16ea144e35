"""Parses image names, and finds the image fields of an object."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from manifest_fixups._data import (
    JsonObject,
    JsonPath,
    JsonValue,
    dig,
    mapping_at,
    strings_in,
    values_at,
)
from manifest_fixups._errors import ConfigError
from manifest_fixups.kube._api.kinds import group_kind, is_built_in
from manifest_fixups.kube._pods.finding import (
    CONTAINER_LISTS,
    MAKE_PODS,
    ODD_IMAGES,
    OTHER_IMAGES,
    POLICY_GROUPS,
    WITH_VALUES,
    pod_spec_paths,
)
from manifest_fixups.kube._pods.texts import texts_of

_PART = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_REFERENCE = re.compile(
    rf"(?:[A-Za-z0-9][A-Za-z0-9.-]*(?::[0-9]+)?/)?{_PART}(?:/{_PART})*"
    r"(?::\w[\w.-]{0,127})?(?:@[a-z0-9+._-]+:[\w=-]+)?",
    re.ASCII,
)
_DOCKER_HUB = ("docker.io", "index.docker.io", "registry-1.docker.io")
_FLAG = re.compile(r"--?[\w.-]+=")
_REGISTRY = re.compile(
    r"(?:localhost|[\w.-]+\.[a-z]{2,}|[0-9]+(?:\.[0-9]+){3}|[\w.-]+(?=:))(?::[0-9]+)?/"
)
_IMAGE_KEY = re.compile(r"image(?:_?name)?$", re.IGNORECASE)
_PUSHED = re.compile(r"^-*(?:output|push|destination)(?:[-_]?image)?$", re.IGNORECASE)
_CONTAINER_KEYS = ("command", "args", "env", "imagePullPolicy", "volumeMounts")
_PICTURE = re.compile(r"\.(?:png|svg|jpe?g|gif|ico|webp|iso|qcow2|img)$")
# A taint such as example.com/gpu:NoSchedule, or a label with its value, has the shape of an image.
_LOOKALIKE = re.compile(
    r"(?:[^/]*\.)?kubernetes\.io/.*|.*:(?:NoSchedule|PreferNoSchedule|NoExecute)"
)


@dataclass(frozen=True)
class ImageName:
    """An image reference in its parts: the `name`, and a `tag` and a `digest` that may be empty."""

    name: str
    tag: str = ""
    digest: str = ""

    @classmethod
    def parse(cls, text: str) -> ImageName:
        """Return the parts of `text`, such as "nginx:1.27"."""
        if unfinished := re.fullmatch(r"([^<{$]*?):([\w.-]*[<{$].*)", text, re.S):
            # A placeholder in the tag can hold colons and slashes of its own.
            return cls(unfinished[1], unfinished[2])
        name, _, digest = text.partition("@")
        head, colon, tag = name.rpartition(":")
        has_tag = colon and "/" not in tag  # Otherwise the colon is that of a registry's port.
        return cls(head, tag, digest) if has_tag else cls(name, "", digest)

    @property
    def full_name(self) -> str:
        """The name with its registry, so that "nginx" is "docker.io/library/nginx"."""
        registry, slash, path = self.name.partition("/")
        if not (slash and is_registry(registry)):
            registry, path = "docker.io", self.name
        if registry not in _DOCKER_HUB:
            return self.name
        return f"docker.io/{path}" if "/" in path else f"docker.io/library/{path}"

    @property
    def is_complete(self) -> bool:
        """Whether it can be pulled as it is. A template cannot, and neither can Istio's "auto"."""
        return bool(_REFERENCE.fullmatch(str(self))) and str(self) != "auto"

    def __str__(self) -> str:
        tag = f":{self.tag}" if self.tag else ""
        digest = f"@{self.digest}" if self.digest else ""
        return f"{self.name}{tag}{digest}"


def is_registry(segment: str) -> bool:
    return "." in segment or ":" in segment or segment == "localhost" or segment != segment.lower()


def registry_prefix(text: str) -> str:
    """Return the prefix that full image names have in the registry or path that `text` names."""
    if "://" in text or not is_registry(text.partition("/")[0]):
        raise ConfigError(f"{text!r} is no registry such as docker.io or mirror.example/hub")
    registry, _, path = text.strip("/").partition("/")
    return f"{'docker.io' if registry in _DOCKER_HUB else registry}/{path}".rstrip("/") + "/"


def is_unreadable_image(text: str) -> bool:
    """Say whether a text is no valid image name, and no blank or template that is filled later."""
    is_template = re.search(r"[<{$]", text) and not re.search("<nil>|<no value>", text)
    if not text.strip() or is_template:
        return False
    digest = text.partition("@sha256:")[2]
    has_a_bad_digest = "@sha256:" in text and not re.fullmatch("[0-9a-f]{64}", digest)
    return has_a_bad_digest or not _REFERENCE.fullmatch(text)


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
    """Return each field for an image in the object `body`, also one that holds a template.

    Those are containers, image volumes, the paths in `further`, and in a custom kind any key that
    ends in "image" and has a registry, a tag or a digest. A container's variable or argument is one
    if its name ends so too, or if it has a registry and a tag or digest.
    """
    kind = group_kind(body)
    known = list(values_at(body, ODD_IMAGES[kind])) if kind in ODD_IMAGES else []
    containers = []
    for pod in pod_spec_paths(body):
        spec = dig(body, pod)
        own = [entry for field in CONTAINER_LISTS for entry in values_at(spec, (field, "*"), pod)]
        known += [
            found for path, container in own for found in values_at(container, ["image"], path)
        ]
        known += values_at(spec, ("volumes", "*", "image", "reference"), pod)
        containers += own
    fields = [ImageField(path, image) for path, image in known if isinstance(image, str)]
    if not is_built_in(*kind):
        by_key = list(_by_their_keys(body))
        fields += by_key
        containers += [(field.path[:-1], dig(body, field.path[:-1])) for field in by_key]
    fields += (field for pattern in further for field in _asked_for(body, pattern))
    fields += (field for path, container in containers for field in _passed_to(container, path))
    return list({field.path: field for field in fields}.values())


def is_push_target(path: JsonPath) -> bool:
    """Say whether the image at a path is one that is built and pushed, and not pulled."""
    return any(_PUSHED.search(str(step)) for step in path[-2:])


def images(body: JsonObject) -> list[str]:
    """Return the images that the object `body` names, as they are written, once each."""
    written = dict.fromkeys(field.image for field in image_fields(body))
    return [text for text in written if ImageName.parse(text).is_complete]


def _by_their_keys(body: JsonObject) -> Iterator[ImageField]:
    group, kind = group_kind(body)
    needs_a_registry = group.endswith(POLICY_GROUPS + OTHER_IMAGES) or (group, kind) in WITH_VALUES
    for path, text in strings_in(body):
        key = str(path[-1])
        if not _IMAGE_KEY.search(key) or path[0] in ("metadata", "status") or is_push_target(path):
            continue
        # Beside one of these keys, the image is only the last part of a name.
        holder = dig(body, path[:-1])
        is_a_part = not holder.keys().isdisjoint(("registry", "repository"))
        is_template = key == "image" and bool(re.search("[<{$]", text))
        image = ImageName.parse(text)
        # Outside a container, a bare name may as well be a machine's disk.
        is_qualified = image.tag or image.digest or has_registry(text)
        is_in_container = (group, kind) in MAKE_PODS or not holder.keys().isdisjoint(
            _CONTAINER_KEYS
        )
        is_pullable = image.is_complete and not _PICTURE.search(text)
        is_a_name = is_template or (is_pullable and (is_qualified or is_in_container))
        if is_unmistakable(text) or (is_a_name and not (needs_a_registry or is_a_part)):
            yield ImageField(path, text)


def _passed_to(container: JsonValue, start: JsonPath) -> Iterator[ImageField]:
    given = {key: mapping_at(container).get(key) for key in ("env", "args", "command")}
    for text in texts_of(given):
        if "/" not in text.value and ":" not in text.value:
            continue
        image = ImageName.parse(text.value)
        is_named_so = _IMAGE_KEY.search(text.name) and image.is_complete and image.tag
        if (is_named_so or is_unmistakable(text.value)) and not is_push_target((text.name,)):
            yield ImageField((*start, *text.path), text.value, text.prefix)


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


def has_registry(name: str) -> bool:
    return bool(_REGISTRY.match(name))


def is_unmistakable(text: str) -> bool:
    """Say whether `text` is an image with a registry and a tag or digest, wherever it stands."""
    image = ImageName.parse(text)
    is_pinned = bool(image.tag or image.digest) and image.is_complete
    return is_pinned and bool(_REGISTRY.match(text)) and not _LOOKALIKE.fullmatch(text)
