"""The parts of a container image reference."""

from __future__ import annotations

import re
from dataclasses import dataclass

from manifest_fixups._errors import ConfigError

_PART = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_REFERENCE = re.compile(
    rf"(?:[A-Za-z0-9][A-Za-z0-9.-]*(?::[0-9]+)?/)?{_PART}(?:/{_PART})*"
    r"(?::\w[\w.-]{0,127})?(?:@[a-z0-9+._-]+:[\w=-]+)?",
    re.ASCII,
)
_DOCKER_HUB = ("docker.io", "index.docker.io", "registry-1.docker.io")


@dataclass(frozen=True)
class ImageName:
    """An image reference in its parts: the `name`, and a `tag` and a `digest` that may be empty."""

    name: str
    tag: str = ""
    digest: str = ""

    @classmethod
    def parse(cls, text: str) -> ImageName:
        """The parts of `text`, such as "nginx:1.27"."""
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
    """How the full names start that are in the registry, or the path in one, that `text` names."""
    if "://" in text or not is_registry(text.partition("/")[0]):
        raise ConfigError(f"{text!r} is no registry such as docker.io or mirror.example/hub")
    registry, _, path = text.strip("/").partition("/")
    return f"{'docker.io' if registry in _DOCKER_HUB else registry}/{path}".rstrip("/") + "/"


def is_unreadable_image(text: str) -> bool:
    """False for a blank or a template, which something else fills in. Go's `<nil>` is none."""
    is_template = re.search(r"[<{$]", text) and not re.search("<nil>|<no value>", text)
    if not text.strip() or is_template:
        return False
    digest = text.partition("@sha256:")[2]
    has_a_bad_digest = "@sha256:" in text and not re.fullmatch("[0-9a-f]{64}", digest)
    return has_a_bad_digest or not _REFERENCE.fullmatch(text)
