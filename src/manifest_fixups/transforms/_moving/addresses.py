"""Rewrites the DNS names of Services that have moved or were renamed, inside any text."""

import re

from manifest_fixups import kube
from manifest_fixups._model import Manifest, Resource
from manifest_fixups.kube._pods import Text
from manifest_fixups.transforms._moving.hosts import LABEL, START, plain_name, stands_as_host
from manifest_fixups.transforms._moving.moves import Moves, Place
from manifest_fixups.transforms._moving.operated import OperatedServices

# Each of the two may come after the name of a StatefulSet's pod.
_POD = rf"(?:({LABEL})(-[0-9]+\.))?"
_FULL = re.compile(rf"{START}{_POD}({LABEL}|\*)\.({LABEL})(?=\.svc(?![\w-]))")
# A variable such as $(POD_NAME) may stand for the pod.
_AFTER_NO_LABEL = r"(?:(?<!\.)|(?<=[A-Z)}]\.))"
_SHORT = re.compile(rf"{START}{_AFTER_NO_LABEL}{_POD}({LABEL})(?:\.({LABEL}))?(?![\w-]|\.[\w$\{{])")
# Under such a key, SERVICE.NAMESPACE is the name of something else.
_FOR_OTHER_NAMES = re.compile(
    r"topic|queue|subject|channel|file|path|bucket|index|profile|prefix|label|tag|job|id$|key$|name$"
)


class Addresses:
    def __init__(self, manifest: Manifest, moves: Moves) -> None:
        self._services, self._namespaces = moves.of_kind("Service"), moves.namespaces
        self._stateful_sets = moves.of_kind("StatefulSet")
        services = (each for each in manifest if each.group_kind == ("", "Service"))
        self._declared: dict[object, Resource] = {(e.namespace, e.name): e for e in services}
        self._operated = OperatedServices(manifest, moves, self._declared)
        self._emptied = moves.emptied
        self.words = {name for _, name in self._services} | self._namespaces.keys()
        # A name alone reaches a Service from within its namespace only.
        self._renamed = {
            (new[0], old[1]): new[1] for old, new in self._services.items() if new[1] != old[1]
        }

    def followed(self, text: Text, caller: Resource) -> str:
        """The text with every address that is certain changed."""
        home, _, domain = text.value.partition(".")
        if text.name == "searches" and home in self._emptied and domain.startswith("svc."):
            return f"{self._namespaces[home]}.{domain}"
        if not (self._services or self._operated):
            return text.value

        def short(found: re.Match[str]) -> str:
            new = self._new_address(found, caller)
            is_bare = found[0] == text.value and "." not in found[0]
            if not new or (is_bare and not _takes_a_bare_host(text, caller)):
                return found[0]
            ports = self._ports(found[3], caller) if "." not in found[0] else None
            return new if stands_as_host(text, *found.span(), ports) else found[0]

        value = _SHORT.sub(short, text.value) if self._renamed or "." in text.value else text.value
        if ".svc" not in value:
            return value
        return _FULL.sub(lambda found: self._new_address(found, caller) or found[0], value)

    def doubt_about(self, text: Text, caller: Resource) -> str | None:
        """Words for what may still be an address, in a text that has been followed."""
        if "." not in text.value or not self._services:
            return None
        if any((None, found[3]) in self._services for found in _FULL.finditer(text.value)):
            return "may call a renamed Service that has no namespace yet, which -n would give it"
        if _FOR_OTHER_NAMES.search(plain_name(text)):
            return None
        for found in _SHORT.finditer(text.value):
            is_a_path = text.value.endswith("/", 0, found.start())
            # A Service that is only guessed at is too weak a ground to fail on.
            is_guessed = found[4] and self._operated.new_place(found[4], found[3])
            if found[4] and not (is_a_path or is_guessed) and self._new_address(found, caller):
                return (
                    "has SERVICE.NAMESPACE of a Service that has moved, but not clearly as a host"
                )
        return None

    def new_name(self, name: str, caller: Resource) -> str | None:
        return self._renamed.get((caller.namespace, name)) or self._renamed.get((None, name))

    def _ports(self, former_name: str, caller: Resource) -> set[str] | None:
        """Those on which a renamed Service answers. A headless one lets any through."""
        name = self.new_name(former_name, caller)
        service = self._declared.get((caller.namespace, name)) or self._declared.get((None, name))
        spec = kube.mapping_at(service.get("spec")) if service else {}
        is_open = spec.get("clusterIP") == "None" or spec.get("type") == "ExternalName"
        ports = {str(port) for _, port in kube.values_at(spec, ("ports", "*", "port"))}
        return None if is_open else ports or None

    def _new_address(self, found: re.Match[str], caller: Resource) -> str | None:
        pods, number, name, namespace = found.groups(default="")
        if name == "*":
            return f"*.{self._namespaces[namespace]}" if namespace in self._namespaces else None
        if not namespace:
            if place := number and _look_up(self._services, name, pods + number[:-1], caller):
                return f"{place[1]}.{place[0] or name}"  # The Service's own name ends in a number.
            new_name, namespace = self.new_name(name, caller), caller.namespace or ""
            service = new_name or ""
        elif place := (
            _look_up(self._services, namespace, name, caller)
            or self._operated.new_place(namespace, name)
        ):
            service = f"{place[1]}.{place[0] or namespace}"
        else:
            service = ""
        owner = _look_up(self._stateful_sets, namespace, pods, caller)
        return f"{owner[1] if owner else pods}{number}{service}" if service else None


def _takes_a_bare_host(text: Text, caller: Resource) -> bool:
    """In a custom resource, a field such as `host` mostly has a public name."""
    is_a_setting = text.sort != "field" or caller.kind in ("ConfigMap", "Secret")
    is_in_the_mesh = caller.group == "networking.istio.io" and caller.kind != "Gateway"
    return is_a_setting or is_in_the_mesh or text.name in ("dnsNames", "commonName", "serverName")


def _look_up(
    moved: dict[Place, Place], namespace: str, name: str, caller: Resource
) -> Place | None:
    """An object without a namespace is taken to be where its caller will be."""
    home = caller.namespace or caller.origin.release_namespace or "default"
    return moved.get((namespace, name)) or (
        moved.get((None, name)) if namespace in (home, "") else None
    )
