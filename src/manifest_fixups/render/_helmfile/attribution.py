"""Says of each release's render where it came from."""

from collections.abc import Callable, Iterator

from manifest_fixups._model import Origin
from manifest_fixups.render._helm.charts import release_origin
from manifest_fixups.render._helmfile.release import Release


def origins(
    releases: list[Release], fallback: str | None, creates_namespace: Callable[[Release], bool]
) -> Iterator[Origin]:
    """One for each release. `fallback` is the namespace of a release that has none."""
    needs = _all_needs(releases, fallback)
    for release in releases:
        yield release_origin(release.name, release.namespace or fallback).replace(
            create_namespace=creates_namespace(release),
            needs=needs[_full_name(f"{release.namespace}/{release.name}", fallback)],
        )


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
