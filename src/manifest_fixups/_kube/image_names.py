"""The parts of a container image reference."""

from __future__ import annotations

from dataclasses import dataclass

_DOCKER_HUB = ("docker.io", "index.docker.io", "registry-1.docker.io")


@dataclass(frozen=True)
class Reference:
    name: str
    tag: str = ""
    digest: str = ""

    @classmethod
    def parse(cls, text: str) -> Reference:
        name, _, digest = text.partition("@")
        head, colon, tag = name.rpartition(":")
        has_tag = colon and "/" not in tag  # otherwise the colon is a registry's port
        return cls(head, tag, digest) if has_tag else cls(name, "", digest)

    def __str__(self) -> str:
        return self.name + f":{self.tag}" * bool(self.tag) + f"@{self.digest}" * bool(self.digest)


def is_registry(segment: str) -> bool:
    return "." in segment or ":" in segment or segment == "localhost" or segment != segment.lower()


def full_name(name: str) -> str:
    """`nginx` is docker.io/library/nginx."""
    registry, slash, path = name.partition("/")
    if not (slash and is_registry(registry)):
        registry, path = "docker.io", name
    if registry not in _DOCKER_HUB:
        return name
    return f"docker.io/{path}" if "/" in path else f"docker.io/library/{path}"


def full_prefix(prefix: str) -> str:
    """A registry, or a path in one, ending in '/'."""
    registry, _, path = prefix.strip("/").partition("/")
    return f"{'docker.io' if registry in _DOCKER_HUB else registry}/{path}".rstrip("/") + "/"
