"""Takes references along when the objects that they name move, or get another name."""

from __future__ import annotations

from manifest_fixups import analysis, kube
from manifest_fixups._data import JsonObject, JsonPath, dig
from manifest_fixups._model import Manifest, Resource
from manifest_fixups._yaml import may_mention
from manifest_fixups.kube._api import is_known_cluster_scoped
from manifest_fixups.kube._apply import comma_list
from manifest_fixups.kube._pods import has_encoded_texts
from manifest_fixups.kube._references import IMPLIED_NAMES
from manifest_fixups.transforms._moving.moves import Moves, Place

NO_ADDRESSES = "manifest-fixups/no-addresses"


class Following:
    """Records `moves`, and makes the rest of the stream follow them.

    Args:
        is_a_copy: The stream is to live beside its original, and has its own cluster-wide objects.
    """

    def __init__(self, is_a_copy: bool = False) -> None:
        self.moves, self._is_a_copy = Moves(), is_a_copy
        self._stuck: dict[tuple[int, JsonPath], tuple[str, object]] = {}

    def take_references_along(self, manifest: Manifest) -> None:
        if not self.moves:
            return
        from manifest_fixups.transforms._moving.in_text import TextFollower

        moves, texts = self.moves, TextFollower(manifest, self.moves)
        names = {name for _, name in moves.places} | moves.namespaces.keys() | texts.derived.words
        for resource in manifest:
            kind = resource.group_kind
            is_hidden = has_encoded_texts(kind) or kind in IMPLIED_NAMES
            if not (is_hidden or may_mention(resource.text, names)):
                continue
            changes, before = self._changes(resource), resource.text
            # A CRD's descriptions are full of examples, and reading one is slow.
            if changes or kind != kube.CRD:
                with resource.edit() as body:
                    self._point(manifest, resource, body, changes)
                    self._keep_implied_name(manifest, resource, body)
                    settled = {each.path for each, _ in changes}
                    for path, why in texts.follow(manifest, resource, body, settled):
                        self._stuck[resource.key, path] = why, dig(body, path)
            if resource.text != before and moves.namespaces and not self._is_a_copy:
                _warn_if_cluster_wide(manifest, resource)

    def refuse_what_is_stuck(self, manifest: Manifest) -> None:
        """Call it after the steps, since one of them may mend the place."""
        by_key = {resource.key: resource for resource in manifest} if self._stuck else {}
        for (key, path), (why, value) in self._stuck.items():
            resource, pointer = by_key.get(key), kube.pointer(path)
            if resource is None or resource.get(*path) != value:
                continue
            if pointer not in comma_list(resource.annotations.get(NO_ADDRESSES, "")):
                remedy = (
                    f"change it with a patch, or name the place in the annotation {NO_ADDRESSES}"
                )
                raise resource.error(f"{pointer} {why}; {remedy}")

    def _changes(self, holder: Resource) -> list[tuple[kube.Reference, Place]]:
        moves = self.moves
        home = moves.former_place(holder)[0]
        changes: list[tuple[kube.Reference, Place]] = []
        for each in analysis.references_of(holder):
            if each.group_kind == kube.NAMESPACE:
                if each.name in moves.namespaces and (
                    each.name in moves.emptied or each.name == home
                ):
                    changes.append((each, (None, moves.namespaces[each.name])))
                continue
            is_at_home = each.is_local and each.namespace and each.namespace == holder.namespace
            looked_in = home if is_at_home else each.namespace
            if place := moves.new_place(each.group_kind, looked_in, each.name):
                changes.append((each, (place[0] or each.namespace, place[1])))
        return [(each, place) for each, place in changes if place != (each.namespace, each.name)]

    @staticmethod
    def _point(
        manifest: Manifest,
        holder: Resource,
        body: JsonObject,
        changes: list[tuple[kube.Reference, Place]],
    ) -> None:
        for each, (namespace, name) in changes:
            if each.point_to(body, name=name, namespace=namespace):
                manifest.note(holder, f"its reference to a {each.kind} follows it")
            elif not (each.optional or each.is_guess):
                problem = f"{kube.pointer(each.path)} cannot follow its {each.kind}"
                manifest.warn(f"{problem} to another namespace; move both, or neither", holder)

    def _keep_implied_name(self, manifest: Manifest, holder: Resource, body: JsonObject) -> None:
        if holder.group_kind not in IMPLIED_NAMES:
            return
        field, kind, spelling = IMPLIED_NAMES[holder.group_kind]
        home, former = self.moves.former_place(holder)
        implied = spelling.format(former)
        _, name = self.moves.new_place(kind, home, implied) or (home, implied)
        spec = kube.mapping_at(body, "spec")
        if not spec.get(field) and name != spelling.format(holder.name):
            body["spec"] = spec | {field: name}
            manifest.note(holder, f"{field} is set, since its {kind[1]} no longer has its name")


def _warn_if_cluster_wide(manifest: Manifest, resource: Resource) -> None:
    if is_known_cluster_scoped(resource.group_kind) and resource.group_kind != kube.NAMESPACE:
        problem = "now points to the new namespace, and so replaces the one that the cluster has"
        manifest.warn(f"{problem}; for a copy beside the original, use --preview", resource)
