"""Walks plain data by path."""

from __future__ import annotations

from manifest_fixups._errors import ConfigError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any


def mappings_at(value: Any, path: Sequence[str]) -> Iterator[dict[str, Any]]:
    """The mappings at a path, in which "*" stands for every item of a list."""
    if not path:
        if isinstance(value, dict):
            yield value
    elif path[0] == "*":
        for item in value if isinstance(value, list) else ():
            yield from mappings_at(item, path[1:])
    elif isinstance(value, dict):
        yield from mappings_at(value.get(path[0]), path[1:])


def mapping_at(value: Any, *path: str) -> dict[str, Any]:
    """The mapping at a path, or an empty one."""
    return next(mappings_at(value, path), {})


def pointer(path: Sequence[str | int]) -> str:
    """A path as a JSON Pointer."""
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def pointer_steps(text: str) -> list[str]:
    if not text.startswith("/"):
        raise ConfigError(f"{text!r} is no JSON Pointer such as /spec/image")
    return [step.replace("~1", "/").replace("~0", "~") for step in text[1:].split("/")]
