"""Finds the DNS names of Services that have moved or were renamed, inside any string."""

import re
from base64 import b64decode
from contextlib import suppress

from manifest_fixups import kube
from manifest_fixups._data import JsonObject
from manifest_fixups._model import Manifest, Resource
from manifest_fixups._yaml import may_mention
from manifest_fixups.transforms._moving.place import Place

_LABEL = r"[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?"
# A name may also start right after a shell's `:-`, an escaped line break or a percent escape.
_START = r"(?:(?<![\w\\%-])|(?<=:-)|(?<=\\[nt])|(?<=%[0-9A-F]{2}))"
# This is SERVICE.NAMESPACE.svc as a whole name, perhaps after the name of a StatefulSet's pod.
_FULL = re.compile(rf"{_START}(?:({_LABEL})(-[0-9]+\.))?({_LABEL}|\*)\.({_LABEL})\.svc(?![\w-])")
# A shorter name could be anything, so it is only worth a warning. That goes for SERVICE.NAMESPACE
# anywhere, and for SERVICE alone as the host of a URL or before a port.
_WITH_NAMESPACE = re.compile(rf"{_START}({_LABEL})\.({_LABEL})(?![\w-]|\.\w)")
_ALONE = re.compile(
    rf"(?:(?<=//)|(?<=@))({_LABEL})(?![\w.-])|(?<![\w./@-])({_LABEL}):[0-9]{{2,5}}(?![\w.])"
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
        # A short name reaches a Service from within its namespace only.
        self._renamed = {
            (new[0], old[1]): new[1] for old, new in services.items() if new[1] != old[1]
        }

    def may_be_in(self, resource: Resource) -> bool:
        """A text search that spares reading most objects. A CRD's examples are no addresses."""
        if not self._services or resource.group_kind == kube.CRD:
            return False
        hints = (".svc", *_HOST_FIELDS, *(f".{name}" for name in self._namespaces))
        return bool(self._renamed) or may_mention(resource.text, hints)

    def follow(self, manifest: Manifest, resource: Resource, body: JsonObject) -> None:
        if not self.may_be_in(resource):
            return
        for path, text in list(kube.strings_in(body)):
            if path == ("metadata", "name") or path[-1] == "image":
                continue
            new = self._with_full_names(text, resource)
            if any(step in _HOST_FIELDS for step in path[-2:]):
                new = self._host(new, resource)
            elif self._has_short_name(text, resource, path[-1] == "value" and "env" in path):
                problem = f"{kube.pointer(path)} may call a Service by its former short name"
                manifest.warn(f"{problem}; only SERVICE.NAMESPACE.svc is followed", resource)
            full_names = _FULL.finditer(new) if ".svc" in new else ()
            if any((None, found[3]) in self._services for found in full_names):
                problem = f"{kube.pointer(path)} may call a renamed Service that has no namespace"
                manifest.warn(f"{problem}; give the objects theirs with -n", resource)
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
                has_full_name = self._with_full_names(text, resource) != text
                if has_full_name or self._has_short_name(text, resource, False):
                    problem = f"/data/{key} calls a Service by its former name, in base64"
                    manifest.warn(
                        f"{problem}; change it at its source, or use stringData", resource
                    )

    def _with_full_names(self, text: str, caller: Resource) -> str:
        def followed(found: re.Match[str]) -> str:
            pods, number, name, namespace = found.groups(default="")
            if name == "*" and namespace in self._namespaces:
                return f"*.{self._namespaces[namespace]}.svc"
            if not (place := _look_up(self._services, namespace, name, caller)):
                return found[0]
            owner = _look_up(self._stateful_sets, namespace, pods, caller)
            return f"{owner[1] if owner else pods}{number}{place[1]}.{place[0] or namespace}.svc"

        return _FULL.sub(followed, text) if ".svc" in text else text

    def _host(self, text: str, caller: Resource) -> str:
        name, dot, namespace = text.partition(".")
        if not dot:
            return self._new_name(name, caller) or text
        place = _look_up(self._services, namespace, name, caller)
        return f"{place[1]}.{place[0] or namespace}" if place else text

    def _new_name(self, name: str, caller: Resource) -> str | None:
        return self._renamed.get((caller.namespace, name)) or self._renamed.get((None, name))

    def _has_short_name(self, text: str, caller: Resource, is_variable: bool) -> bool:
        alone = [found[1] or found[2] for found in _ALONE.finditer(text)] if self._renamed else []
        if is_variable:
            alone.append(text)
        return any(self._new_name(name, caller) for name in alone) or any(
            _look_up(self._services, found[2], found[1], caller)
            for found in (_WITH_NAMESPACE.finditer(text) if "." in text else ())
        )


def _look_up(
    moved: dict[Place, Place], namespace: str, name: str, caller: Resource
) -> Place | None:
    """An object without a namespace is taken to be where its caller will be."""
    is_at_home = namespace == (caller.namespace or caller.origin.release_namespace or "default")
    return moved.get((namespace, name)) or (moved.get((None, name)) if is_at_home else None)
