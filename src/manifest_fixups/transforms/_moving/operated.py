"""The Services that an operator makes for a custom resource, and so moves along with it."""

import re
from collections.abc import Container

from manifest_fixups import analysis, kube
from manifest_fixups._model import Manifest, Resource
from manifest_fixups.transforms._moving.moves import Moves, Place

# `replicas` is not among these, since a topic and an autoscaler have it too.
_OF_SERVERS = re.compile(r"(?i)^(?:members|nodeSets|storage|persistence|version|image)$|instances$")


class OperatedServices:
    """Operators name them after the resource: `db`, `db-pooler` or `vmselect-db`."""

    def __init__(self, manifest: Manifest, moves: Moves, declared: Container[object]) -> None:
        """`declared` has the places of the stream's own Services."""
        self._declared = declared
        self._owners: dict[Place, list[Resource]] = {}
        for each in manifest:
            former = moves.former_place(each)
            has_moved = former != (each.namespace, each.name)
            is_custom = not kube.is_built_in(*each.group_kind) and each.kind != "Rollout"
            if has_moved and is_custom and each.namespace:
                self._owners.setdefault(former, []).append(each)

    @property
    def owner_names(self) -> set[str]:
        return {name for _, name in self._owners}

    def new_place(self, namespace: str, service: str) -> Place | None:
        if (namespace, service) in self._declared:
            return None
        cuts = [index for index, letter in enumerate(service) if letter == "-"]
        splits = [("", service, ""), *(("", service[:cut], service[cut:]) for cut in cuts[::-1])]
        splits += [(service[: cut + 1], service[cut + 1 :], "") for cut in cuts[:1]]
        for start, name, end in splits:
            for owner in self._owners.get((namespace, name), ()):
                # After a rename, `shop-payments` may as well be another app's as `shop`'s.
                is_too_bold = owner.name != name and (start or end)
                if not is_too_bold and _makes_unknown_services(owner):
                    return owner.namespace, start + owner.name + end
        return None


def _makes_unknown_services(owner: Resource) -> bool:
    """A monitor or a route is often named after a Service that is not its own."""
    if any(kind == ("", "Service") for kind, _ in analysis.made_by(owner)):
        return False
    spec = kube.mapping_at(owner.get("spec"))
    keys = (key for part in (spec, *spec.values()) for key in kube.mapping_at(part))
    return owner.kind.endswith("Cluster") or any(map(_OF_SERVERS.search, keys))
