"""Moves the objects of some namespaces to others."""

from collections.abc import Mapping

from manifest_fixups import kube
from manifest_fixups._errors import ConfigError, SelectionError
from manifest_fixups._model import Manifest, Scopes
from manifest_fixups._typos import meant_by
from manifest_fixups.options import suggestion
from manifest_fixups.transforms._moving.following import Following
from manifest_fixups.transforms._moving.mentions import Mentions
from manifest_fixups.transforms._moving.twins import refuse_rivals


class MapNamespaces:
    """Move the objects in each key of `namespaces` to its value, and rename their Namespace.

    References to what has moved are updated. `scopes` says which kinds have a namespace, and
    `mentions` what to do with a word that may or may not be a former namespace.
    """

    def __init__(
        self,
        namespaces: Mapping[str, str],
        *,
        scopes: Scopes | None = None,
        mentions: Mentions | None = None,
    ) -> None:
        for name in (*namespaces, *namespaces.values()):
            kube.require_namespace(name)
        self._namespaces = {old: new for old, new in namespaces.items() if old != new}
        self._scopes, self._mentions = scopes or Scopes(), mentions
        if both := self._namespaces.keys() & self._namespaces.values():
            raise ConfigError(f"{min(both)} is both a namespace to leave and one to move to")

    def __call__(self, manifest: Manifest) -> None:
        migration = Migration(self)
        migration.place(manifest)
        migration.finish(manifest)
        refuse_rivals(manifest)


class Migration:
    """One run of a MapNamespaces. Like an Injection, it remembers its moves."""

    def __init__(self, step: MapNamespaces) -> None:
        self._mapped, self._scopes = step._namespaces, step._scopes
        self._following = Following(step._mentions)
        self._moves = self._following.moves
        self._seen: set[str] = set()  # These are the namespaces that the stream came with.
        self._has_objects = False
        for old, new in self._mapped.items():
            self._moves.record_namespace(old, new, whole=True)

    def place(self, manifest: Manifest) -> None:
        mapped, scopes = self._mapped, self._scopes.resolve(manifest)
        for resource in manifest:
            before = resource.namespace, resource.name
            released_in = resource.origin.release_namespace or ""
            if resource.group_kind == kube.NAMESPACE:
                self._seen.add(resource.name)
            elif not scopes[resource.group_kind].cluster:
                self._seen.update(filter(None, (resource.namespace, released_in)))
                self._has_objects = True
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
            self._moves.record(manifest, resource, before)
        self._following.update_references(manifest)

    def finish(self, manifest: Manifest) -> None:
        for old, new in self._mapped.items():
            self._require_use(old, new)
        self._following.finish(manifest)

    def _require_use(self, old: str, new: str) -> None:
        """Fail if `old` is a typo, since the objects would then be applied where they are."""
        others = sorted(self._seen - {*self._mapped, *self._mapped.values()})
        meant = meant_by(old, others)
        # If only `new` is in use, the stream has been through this step already.
        if old in self._seen or not self._has_objects or (new in self._seen and not meant):
            return
        advice = suggestion(old, others) if others else "give objects a namespace with -n"
        raise SelectionError(f"no object is in {old}, so none would move to {new}; {advice}")
