"""Takes references along when the objects that they name move, or get another name."""

from __future__ import annotations

from manifest_fixups import analysis, kube
from manifest_fixups._data import JsonObject
from manifest_fixups._model import Manifest, Resource
from manifest_fixups._yaml import may_mention
from manifest_fixups.transforms._moving.place import Place

_SEALED_SECRET = ("bitnami.com", "SealedSecret")
_SEALED = "sealedsecrets.bitnami.com"


class Moves:
    """Where objects have gone."""

    def __init__(self) -> None:
        self._places: dict[tuple[kube.Kind, str], dict[str | None, Place]] = {}
        self._came_from: dict[tuple[kube.Kind, Place], str | None] = {}
        self._namespaces: dict[str, str] = {}
        self._emptied: set[str] = set()  # These are the namespaces that selectors should follow.

    def __bool__(self) -> bool:
        return bool(self._places or self._namespaces)

    def record(self, manifest: Manifest, resource: Resource, before: Place) -> None:
        """Call it once the resource is in its new place."""
        now, kind = (resource.namespace, resource.name), resource.group_kind
        self._came_from[kind, now] = before[0]
        self._places.setdefault((kind, before[1]), {})[before[0]] = now
        if kind == kube.NAMESPACE:
            self.record_namespace(before[1], resource.name, whole=True)
        for made_kind, name in analysis.made_by(resource):
            # A SealedSecret's Secret is named after the SealedSecret, and so is renamed with it.
            follows = name.startswith(resource.name) and not _names_its_secret(resource)
            former = before[1] + name.removeprefix(resource.name) if follows else name
            self._places.setdefault((made_kind, former), {}).setdefault(before[0], (now[0], name))
        if kind == _SEALED_SECRET:
            _warn_if_sealed_for(manifest, resource, before)

    def record_namespace(self, old: str, new: str, whole: bool) -> None:
        """`whole` says that what others select in it has left, such as its pods and Services."""
        self._namespaces.setdefault(old, new)
        if whole:
            self._emptied.add(old)
            # Every namespace has this account, and the pods that have moved use the new one.
            self._places.setdefault((("", "ServiceAccount"), "default"), {})[old] = (new, "default")

    def new_namespace(self, former: str) -> str | None:
        return self._namespaces.get(former)

    def take_references_along(self, manifest: Manifest) -> None:
        if not self:
            return
        from manifest_fixups.transforms._moving.addresses import Addresses
        from manifest_fixups.transforms._moving.leftovers import Leftovers

        services, sets = self._changed(("", "Service")), self._changed(("apps", "StatefulSet"))
        addresses = Addresses(services, sets, self._namespaces)
        gone = [
            (kind[1], (namespace, name), place)
            for (kind, name), places in self._places.items()
            for namespace, place in places.items()
        ]
        leftovers = Leftovers(gone, self._emptied)
        names = {name for _, name in self._places} | self._namespaces.keys()
        for resource in manifest:
            if not may_mention(resource.text, names):
                addresses.warn_of_encoded(manifest, resource)
                continue
            changes, body = self._changes(resource), None
            if changes or addresses.may_be_in(resource):
                with resource.edit() as body:
                    self._apply(manifest, resource, body, changes)
                    addresses.follow(manifest, resource, body)
            addresses.warn_of_encoded(manifest, resource)
            leftovers.warn(manifest, resource, body, self._former_namespace(resource))

    def _former_namespace(self, resource: Resource) -> str | None:
        place = resource.namespace, resource.name
        return self._came_from.get((resource.group_kind, place), resource.namespace)

    def _changed(self, kind: kube.Kind) -> dict[Place, Place]:
        return {
            (namespace, name): place
            for (each, name), places in self._places.items()
            if each == kind
            for namespace, place in places.items()
        }

    def _changes(self, holder: Resource) -> list[tuple[kube.Reference, Place]]:
        home = self._former_namespace(holder)
        changes: list[tuple[kube.Reference, Place]] = []
        for each in analysis.references_of(holder):
            if each.group_kind == kube.NAMESPACE:
                if each.name in self._namespaces and (
                    each.name in self._emptied or each.name == home
                ):
                    changes.append((each, (None, self._namespaces[each.name])))
                continue
            looked_in = home if each.is_local and each.namespace else each.namespace
            if place := self._new_place(each, looked_in):
                changes.append((each, place))
        return [(each, place) for each, place in changes if place != (each.namespace, each.name)]

    def _new_place(self, reference: kube.Reference, namespace: str | None) -> Place | None:
        places = self._places.get((reference.group_kind, reference.name), {})
        if namespace in places:
            return places[namespace]
        # An object or a reference without a namespace gets one only when it is applied.
        names = {name for where, (_, name) in places.items() if None in (where, namespace)}
        return (reference.namespace, names.pop()) if len(names) == 1 else None

    @staticmethod
    def _apply(
        manifest: Manifest,
        holder: Resource,
        body: JsonObject,
        changes: list[tuple[kube.Reference, Place]],
    ) -> None:
        for each, (namespace, name) in changes:
            if each.point_to(body, name=name, namespace=namespace or each.namespace):
                manifest.note(holder, f"its reference to a {each.kind} follows it")
            elif not each.optional:
                problem = (
                    f"{kube.pointer(each.path)} cannot follow its {each.kind} to another namespace"
                )
                manifest.warn(f"{problem}; move both, or neither", holder)


def _names_its_secret(resource: Resource) -> bool:
    return kube.is_built_in(*resource.group_kind) or any(
        each.makes for each in analysis.references_of(resource)
    )


def _warn_if_sealed_for(manifest: Manifest, sealed: Resource, before: Place) -> None:
    wide = {
        scope
        for scope in ("cluster", "namespace")
        if sealed.annotations.get(f"{_SEALED}/{scope}-wide") == "true"
    }
    moved, renamed = before[0] != sealed.namespace, before[1] != sealed.name
    if (moved and "cluster" not in wide) or (renamed and not wide):
        former = "namespace" if moved else "name"
        problem = f"was sealed for its former {former}, and cannot be opened now"
        manifest.warn(f"{problem}; seal it again", sealed)
