"""Records where objects and namespaces have moved to."""

from __future__ import annotations

from manifest_fixups import analysis, kube
from manifest_fixups._model import Manifest, Resource
from manifest_fixups.kube._references.finders import aliases_of

Place = tuple[str | None, str]  # This is a namespace and a name.


class Moves:
    def __init__(self) -> None:
        self.places: dict[tuple[kube.Kind, str], dict[str | None, Place]] = {}
        self.namespaces: dict[str, str] = {}
        self.emptied: set[str] = set()  # These are the namespaces that selectors should follow.
        self._came_from: dict[tuple[kube.Kind, Place], Place] = {}

    def __bool__(self) -> bool:
        return bool(self.places or self.namespaces)

    def record(self, manifest: Manifest, resource: Resource, before: Place) -> None:
        """Call it once the resource is in its new place."""
        now, kind = (resource.namespace, resource.name), resource.group_kind
        self._came_from[kind, now] = before
        for alias in aliases_of(kind):
            self.places.setdefault((alias, before[1]), {})[before[0]] = now
        if kind == kube.NAMESPACE:
            self.record_namespace(before[1], resource.name, whole=True)
        for made_kind, name in analysis.made_by(resource):
            # A SealedSecret's Secret is named after the SealedSecret, and so is renamed with it.
            follows = name.startswith(resource.name) and not _names_its_secret(resource)
            former = before[1] + name.removeprefix(resource.name) if follows else name
            is_given = former != name and _names(resource, made_kind, former)
            if not (is_given or _is_in_the_stream(manifest, made_kind, (before[0], former))):
                self.places.setdefault((made_kind, former), {}).setdefault(
                    before[0], (now[0], name)
                )

    def record_namespace(self, old: str, new: str, whole: bool) -> None:
        """Record that a namespace has moved. `whole` says that its pods and Services have left."""
        self.namespaces.setdefault(old, new)
        if whole:
            self.emptied.add(old)
            # Every namespace has this account, and the pods that have moved use the new one.
            self.places.setdefault((("", "ServiceAccount"), "default"), {})[old] = (new, "default")

    def former_place(self, resource: Resource) -> Place:
        place = resource.namespace, resource.name
        return self._came_from.get((resource.group_kind, place), place)

    def of_kind(self, *kinds: str) -> dict[Place, Place]:
        """Return the former and the new places of the objects of these kinds, or of all."""
        return {
            (namespace, name): place
            for ((_, kind), name), places in self.places.items()
            if kind in kinds or not kinds
            for namespace, place in places.items()
            if place != (namespace, name)
        }

    def new_place(self, kind: kube.Kind, namespace: str | None, name: str) -> Place | None:
        places = self.places.get((kind, name), {})
        if namespace in places:
            return places[namespace]
        # An object or a reference without a namespace gets one only when it is applied.
        if namespace is not None:
            return (None, places[None][1]) if None in places else None
        names = {new_name for _, new_name in places.values()}
        return (None, names.pop()) if len(names) == 1 else None


def _is_in_the_stream(manifest: Manifest, kind: kube.Kind, place: Place) -> bool:
    """Say whether the stream has the object itself, which then moves by itself or not at all."""
    namesakes = manifest.select(group=kind[0], kind=kind[1], name=place[1]) if place[1] else []
    return any(namesake.namespace == place[0] for namesake in namesakes)


def _names(resource: Resource, kind: kube.Kind, name: str) -> bool:
    return any(
        (reference.group_kind, reference.name) == (kind, name)
        for reference in analysis.references_of(resource)
    )


def _names_its_secret(resource: Resource) -> bool:
    return kube.is_built_in(*resource.group_kind) or any(
        reference.makes for reference in analysis.references_of(resource)
    )
