"""Finds the DNS names of Services that have moved or were renamed, inside any string."""

import re
from base64 import b64decode
from contextlib import suppress

from manifest_fixups import JsonObject, JsonPath, Manifest, Resource, kube

Place = tuple[str | None, str]

_LABEL = r"[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?"
# This is SERVICE.NAMESPACE.svc as a whole name, perhaps after the name of a StatefulSet's pod.
_FULL = re.compile(rf"(?<![\w-])(?:({_LABEL})(-[0-9]+\.))?({_LABEL}|\*)\.({_LABEL})\.svc(?![\w-])")
# A shorter name could be anything. As the host of a URL, or before a port, it is worth a warning.
_SHORT = re.compile(
    rf"(?:(?<=//)|(?<=@))({_LABEL})(?:\.({_LABEL}))?(?![\w.-])|(?<![\w./@-])({_LABEL})(?:\.({_LABEL}))?:[0-9]{{2,5}}(?![\w.])"
)
# These fields hold nothing but a host's name, so there a short one can be followed too.
_HOST_FIELDS = ("dnsNames", "commonName", "serverName")


class Addresses:
    def __init__(
        self,
        services: dict[Place, Place],
        stateful_sets: dict[Place, Place],
        namespaces: dict[str, str],
    ) -> None:
        self._services, self._stateful_sets, self._namespaces = services, stateful_sets, namespaces
        self._renamed = {name: new for (_, name), (_, new) in services.items() if new != name}

    def may_be_in(self, resource: Resource) -> bool:
        """A text search that spares reading most objects. A CRD's examples are no addresses."""
        if not self._services or resource.group_kind == kube.CRD:
            return False
        text = resource.text
        hints = (".svc", "\\", *_HOST_FIELDS, *(f".{name}" for name in self._namespaces))
        return bool(self._renamed) or any(hint in text for hint in hints)

    def follow(self, manifest: Manifest, resource: Resource, body: JsonObject) -> None:
        for path, text in list(kube.strings_in(body)) if self.may_be_in(resource) else ():
            if path == ("metadata", "name") or path[-1] == "image":
                continue
            new = _FULL.sub(self._full_name, text) if ".svc" in text else text
            if any(step in _HOST_FIELDS for step in path[-2:]):
                name, _, namespace = new.partition(".")
                place = self._place(namespace or None, name)
                new = (
                    (f"{place[1]}.{place[0] or namespace}" if namespace else place[1])
                    if place
                    else new
                )
            elif self._has_short_name(path, new):
                problem = f"{kube.pointer(path)} may call a Service by its former short name"
                manifest.warn(f"{problem}; only SERVICE.NAMESPACE.svc is followed", resource)
            if new != text:
                [(_, holder)] = kube.values_at(body, list(map(str, path[:-1])))
                holder[path[-1]] = new
                manifest.note(resource, f"{kube.pointer(path)} follows its Service")

    def warn_of_encoded(self, manifest: Manifest, resource: Resource) -> None:
        if not self._services or resource.group_kind != ("", "Secret"):
            return
        for key, value in kube.mapping_at(resource.get("data")).items():
            with suppress(ValueError):
                text = b64decode(str(value)).decode(errors="replace")
                if _FULL.sub(self._full_name, text) != text:
                    problem = f"/data/{key} calls a Service by its former name, in base64"
                    manifest.warn(
                        f"{problem}; change it at its source, or use stringData", resource
                    )

    def _place(self, namespace: str | None, name: str) -> Place | None:
        if namespace is None:
            return (None, self._renamed[name]) if name in self._renamed else None
        return self._services.get((namespace, name)) or self._services.get((None, name))

    def _full_name(self, found: re.Match[str]) -> str:
        pods, number, name, namespace = found.groups(default="")
        if name == "*" and namespace in self._namespaces:
            return f"*.{self._namespaces[namespace]}.svc"
        if not (place := self._place(namespace, name)):
            return found[0]
        owner = self._stateful_sets.get((namespace, pods)) or self._stateful_sets.get((None, pods))
        return f"{owner[1] if owner else pods}{number}{place[1]}.{place[0] or namespace}.svc"

    def _has_short_name(self, path: JsonPath, text: str) -> bool:
        hosts = (
            [(m[2] or m[4], m[1] or m[3]) for m in _SHORT.finditer(text)]
            if ":" in text or "@" in text
            else []
        )
        if path[-1] == "value" and "env" in path:
            name, _, namespace = text.partition(".")
            hosts.append((namespace or None, name))
        return any(self._place(namespace, name) for namespace, name in hosts)
