"""Rewrites the DNS names of Services that have moved or were renamed."""

import re
from collections.abc import Container, Iterator
from dataclasses import replace

from manifest_fixups import analysis, kube
from manifest_fixups._model import Manifest, Resource
from manifest_fixups.kube._addresses import Address, Host, hosts_in
from manifest_fixups.kube._pods.texts import Text
from manifest_fixups.transforms._moving.moves import Moves, Place

# `replicas` is not among these, since a topic and an autoscaler have it too.
_OF_SERVERS = re.compile(r"(?i)^(?:members|nodeSets|storage|persistence|version|image)$|instances$")


class OperatedServices:
    """Operators name them after the resource: `db`, `db-pooler` or `vmselect-db`."""

    def __init__(self, manifest: Manifest, moves: Moves, declared: Container[object]) -> None:
        """Find the operators' objects that have moved. `declared` has the stream's own Services."""
        self._declared = declared
        self._owners: dict[Place, list[Resource]] = {}
        for resource in manifest:
            former = moves.former_place(resource)
            has_moved = former != (resource.namespace, resource.name)
            is_custom = not kube.is_built_in(*resource.group_kind) and resource.kind != "Rollout"
            if has_moved and is_custom and resource.namespace:
                self._owners.setdefault(former, []).append(resource)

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
    """Say whether an operator may make Services for a resource, unlike for a monitor or route."""
    if any(kind == ("", "Service") for kind, _ in analysis.made_by(owner)):
        return False
    spec = kube.mapping_at(owner.get("spec"))
    keys = (key for part in (spec, *spec.values()) for key in kube.mapping_at(part))
    return owner.kind.endswith("Cluster") or any(map(_OF_SERVERS.search, keys))


class Addresses:
    def __init__(self, manifest: Manifest, moves: Moves) -> None:
        self._services, self._namespaces = moves.of_kind("Service"), moves.namespaces
        self._stateful_sets = moves.of_kind("StatefulSet")
        services = (resource for resource in manifest if resource.group_kind == ("", "Service"))
        self._declared: dict[object, Resource] = {
            (service.namespace, service.name): service for service in services
        }
        self._operated = OperatedServices(manifest, moves, self._declared)
        stateful_sets = manifest.select(group="apps", kind="StatefulSet")
        self._pod_owners = {moves.former_place(resource)[1] for resource in stateful_sets}
        self._emptied = moves.emptied
        self.words = {name for _, name in self._services} | self._namespaces.keys()
        self._labels = self.words | self._operated.owner_names
        # A name alone reaches a Service from within its namespace only.
        self._renamed = {
            (new[0], old[1]): new[1] for old, new in self._services.items() if new[1] != old[1]
        }

    def updated(self, text: Text, caller: Resource) -> Text:
        """Return `text` with the new name of each host that is certainly one of those Services."""
        return text.replaced(self._edits(text, caller))

    def _edits(self, text: Text, caller: Resource) -> Iterator[tuple[int, int, str]]:
        for host in hosts_in(text, self._labels):
            for address in host.addresses():
                new = self._new_address(address, caller)
                if new and self._is_certain(host, address, caller):
                    yield host.start, host.end, str(new)
                    break

    def _is_certain(self, host: Host, address: Address, caller: Resource) -> bool:
        if address.pod.rpartition("-")[0] in self._pod_owners:
            return True
        if "." in host.name:
            return host.is_certain()
        if host.name == host.text.value and not _takes_bare_host(host.text, caller):
            return False
        return host.is_certain(self._ports(address.service, caller))

    def _new_name(self, name: str, caller: Resource) -> str | None:
        return self._renamed.get((caller.namespace, name)) or self._renamed.get((None, name))

    def _ports(self, former_name: str, caller: Resource) -> set[str] | None:
        """Return the ports of a renamed Service, or None if it lets any port through."""
        name = self._new_name(former_name, caller)
        service = self._declared.get((caller.namespace, name)) or self._declared.get((None, name))
        spec = kube.mapping_at(service.get("spec")) if service else {}
        is_open = spec.get("clusterIP") == "None" or spec.get("type") == "ExternalName"
        ports = {str(port) for _, port in kube.values_at(spec, ("ports", "*", "port"))}
        return None if is_open else ports or None

    def _new_address(self, old: Address, caller: Resource) -> Address | None:
        if old.service in ("", "*"):
            # This is a search domain or a wildcard, which means the whole namespace.
            is_moved = old.domain and old.namespace in self._emptied
            return replace(old, namespace=self._namespaces[old.namespace]) if is_moved else None
        # A variable in place of the namespace nearly always holds the pod's own.
        if not old.namespace or "$" in old.namespace:
            name = self._new_name(old.service, caller)
            place: Place | None = (None, name) if name else None
            home = caller.namespace or ""
        else:
            home = old.namespace
            place = _look_up(self._services, home, old.service, caller)
            place = place or self._operated.new_place(home, old.service)
        if not place:
            return None
        pod = self._new_pod(old.pod, home, caller)
        return replace(old, pod=pod, service=place[1], namespace=place[0] or old.namespace)

    def _new_pod(self, pod: str, namespace: str, caller: Resource) -> str:
        """Return the name that a StatefulSet's pod, such as db-0 or db-$i, has after a rename."""
        numbered = re.fullmatch(r"(.+)(-(?:[0-9]+|\$.+))", pod)
        owner = numbered and _look_up(self._stateful_sets, namespace, numbered[1], caller)
        return owner[1] + numbered[2] if numbered and owner else pod


def _takes_bare_host(text: Text, caller: Resource) -> bool:
    """Say whether one label can be a Service here. A custom resource's `host` is mostly public."""
    is_setting = text.sort != "field" or caller.kind in ("ConfigMap", "Secret")
    is_in_mesh = caller.group == "networking.istio.io" and caller.kind != "Gateway"
    return is_setting or is_in_mesh or text.name in ("dnsNames", "commonName", "serverName")


def _look_up(
    moved: dict[Place, Place], namespace: str, name: str, caller: Resource
) -> Place | None:
    """Return an object's new place. One without a namespace counts as being in its caller's."""
    home = caller.namespace or caller.origin.release_namespace or "default"
    return moved.get((namespace, name)) or (
        moved.get((None, name)) if namespace in (home, "") else None
    )
