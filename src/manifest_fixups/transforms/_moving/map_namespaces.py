"""Moves the objects of some namespaces to others."""

from collections.abc import Mapping

from manifest_fixups import kube
from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Manifest, Scopes
from manifest_fixups.transforms._moving.following import Moves
from manifest_fixups.transforms._moving.twins import refuse_rivals


class MapNamespaces:
    """Move the objects in each key of `namespaces` to its value, and rename their Namespace.

    References to what has moved are taken along. `scopes` says which kinds have a namespace.
    """

    def __init__(self, namespaces: Mapping[str, str], *, scopes: Scopes | None = None) -> None:
        for name in (*namespaces, *namespaces.values()):
            kube.require_namespace(name)
        self._namespaces = {old: new for old, new in namespaces.items() if old != new}
        self._scopes = scopes or Scopes()
        for name in sorted(self._namespaces.keys() & self._namespaces.values()):
            raise ConfigError(f"{name} is both a namespace to leave and one to move to")

    def __call__(self, manifest: Manifest) -> None:
        moves = Moves()
        warn_of_unused(self, manifest, map_objects(self, manifest, moves))
        refuse_rivals(manifest)


def map_objects(step: MapNamespaces, manifest: Manifest, moves: Moves) -> set[str]:
    """Adds to `moves`, as `place_objects` does. Returns the namespaces that are in use now."""
    mapped, scopes = step._namespaces, step._scopes.resolve(manifest)
    for old, new in mapped.items():
        moves.record_namespace(old, new, whole=True)
    for resource in manifest:
        before = resource.namespace, resource.name
        released_in = resource.origin.release_namespace or ""
        if resource.group_kind == kube.NAMESPACE and resource.name in mapped:
            with resource.edit() as body:
                body["metadata"]["name"] = mapped[resource.name]
            manifest.note(resource, f"renamed from {before[1]}")
        elif scopes[resource.group_kind].cluster:
            continue
        elif resource.namespace in mapped:
            resource.set_namespace(mapped[resource.namespace])
            manifest.note(resource, f"moved from {before[0]} to {resource.namespace}")
        elif resource.namespace and resource.namespace == mapped.get(released_in):
            before = released_in, resource.name  # Its chart was told the new namespace already.
        else:
            continue
        moves.record(manifest, resource, before)
    moves.take_references_along(manifest)
    return {r.name if r.group_kind == kube.NAMESPACE else r.namespace or "" for r in manifest}


def warn_of_unused(step: MapNamespaces, manifest: Manifest, in_use: set[str]) -> None:
    for old, new in step._namespaces.items():
        if new not in in_use:
            manifest.warn(
                f"no object is in {old}; check the name, or give objects a namespace with -n"
            )
