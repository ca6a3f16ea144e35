"""Cuts helmfile's output at the shim's markers, and gives each part its release."""

import re
from collections.abc import Iterator

from manifest_fixups._errors import RenderError
from manifest_fixups._model.identity import Origin
from manifest_fixups.render._helm import release_origin
from manifest_fixups.render._helmfile_call import Release


def attribute(
    output: bytes, marker: str, fallback: str | None, releases: list[Release], queued: list[bytes]
) -> Iterator[tuple[Origin, bytes]]:
    head, *parts = re.split(rf"# {marker} (\S*) (\S*) (.*)\n".encode(), output)
    if head.strip():
        raise RenderError("helmfile printed something that belongs to no release")
    known = {(release.name, release.namespace): release for release in releases}
    needs = _all_needs(releases, fallback)
    for number, name, namespace, text in zip(*(parts[n::4] for n in range(4)), strict=True):
        origin = release_origin(name.decode(), namespace.decode() or fallback)
        if release := known.get((name.decode(), namespace.decode())):
            own = needs[_full_name(f"{release.namespace}/{release.name}", fallback)]
            origin = origin.replace(create_namespace=release.creates_namespace, needs=own)
        yield origin, (queued[int(number)] if number.isdigit() else b"") + text


def _all_needs(releases: list[Release], fallback: str | None) -> dict[str, tuple[str, ...]]:
    """Indirect needs count too, since the release in between may have no object to carry them."""
    direct = {
        _full_name(f"{each.namespace}/{each.name}", fallback): [
            _full_name(need, fallback) for need in each.needs
        ]
        for each in releases
    }
    every = {}
    for name, own in direct.items():
        found, waiting = dict.fromkeys(own), list(own)
        while waiting:
            further = [need for need in direct.get(waiting.pop(), ()) if need not in found]
            found |= dict.fromkeys(further)
            waiting += further
        every[name] = tuple(found)
    return every


def _full_name(release: str, fallback: str | None) -> str:
    return f"{fallback or ''}{release}" if release.startswith("/") else release
