"""How list items are matched in a merge, and which merges are refused as mistakes."""

import re
from collections.abc import Hashable

from manifest_fixups._data import JsonObject, JsonValue, mapping_at
from manifest_fixups._errors import EditError
from manifest_fixups._typos import nearest
from manifest_fixups.kube._schema.schema import Schema

_HANDLERS = ("exec", "httpGet", "tcpSocket", "grpc", "sleep")
# By the name of a mapping, or of the list that it is in: the keys of which it may have only one.
_ALTERNATIVES = {
    "env": ("value", "valueFrom"),
    "valueFrom": ("fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"),
    "volumeMounts": ("subPath", "subPathExpr"),
    "resourceClaims": ("resourceClaimName", "resourceClaimTemplateName"),
    "defaultBackend": ("service", "resource"),
    "port": ("name", "number"),
    "clientConfig": ("url", "service"),
    "spec": ("minAvailable", "maxUnavailable"),
    **dict.fromkeys(("livenessProbe", "readinessProbe", "startupProbe"), _HANDLERS),
    **dict.fromkeys(("postStart", "preStop"), _HANDLERS),
}
# By the name of a mapping: a key that it may have only while its `type` is this.
_ONLY_WITH_TYPE = {
    **dict.fromkeys(("strategy", "updateStrategy"), ("rollingUpdate", "RollingUpdate")),
    **dict.fromkeys(("seccompProfile", "appArmorProfile"), ("localhostProfile", "Localhost")),
}
_VARIABLE = re.compile(r"\$\$|\$\(([^)]+)\)")


class KeyedItems:
    """A growing list, in which an item is found without trying every other."""

    def __init__(self, items: list[JsonValue], schema: Schema, path: str) -> None:
        self.items: list[JsonValue] = []
        self._path, self._keys = path, schema.merge_keys or ()
        self._defaults = {key: schema.items.child(key).default for key in self._keys}
        self._by_keys: dict[tuple[str, ...], dict[Hashable, list[int]]] = {}
        for item in items:
            self.append(item)

    def append(self, item: JsonValue) -> int:
        self.items.append(item)
        for keys, table in self._by_keys.items():
            table.setdefault(self._identity(item, keys), []).append(len(self.items) - 1)
        return len(self.items) - 1

    def find(self, wanted: JsonValue) -> list[int]:
        for key in self._keys:
            if not isinstance(wanted, dict) or (key not in wanted and self._defaults[key] is None):
                raise EditError(f"an item of {self._path} lacks its merge key {key!r}")
        if (exact := self._agreeing(wanted, self._keys)) or not self._keys:
            return exact
        # A port without a protocol means the TCP one, or else the only one of that number.
        given = tuple(key for key in self._keys if key in wanted)
        loose = self._agreeing(wanted, given) if given else []
        return loose if len(loose) == 1 else []

    def _agreeing(self, wanted: JsonValue, keys: tuple[str, ...]) -> list[int]:
        if keys not in self._by_keys:
            table = self._by_keys[keys] = {}
            for index, item in enumerate(self.items):
                table.setdefault(self._identity(item, keys), []).append(index)
        return self._by_keys[keys].get(self._identity(wanted, keys), [])

    def _identity(self, item: JsonValue, keys: tuple[str, ...]) -> Hashable:
        if keys and isinstance(item, dict):
            return tuple(_hashable(item.get(key, self._defaults[key])) for key in keys)
        return _hashable(item)


def _hashable(value: JsonValue) -> Hashable:
    if isinstance(value, dict):
        return frozenset((key, _hashable(item)) for key, item in value.items())
    return ("list", *map(_hashable, value)) if isinstance(value, list) else repr(value)


def displaced_keys(field: str, original: JsonObject, patch: JsonObject) -> set[str]:
    """Return the keys of `original` that cannot stay beside what the patch sets."""
    given = {key for key, value in patch.items() if value is not None and key[:1] != "$"}
    choices = (
        (original.keys() | given) - {"name"} if field == "volumes" else _ALTERNATIVES.get(field, ())
    )
    chosen = {
        key
        for key in given.intersection(choices)
        if mapping_at(patch, key).get("$patch") != "delete"
    }
    displaced = set(choices) - given if chosen else set()
    key, wanted = _ONLY_WITH_TYPE.get(field, ("", ""))
    if key and "type" in given and patch["type"] != wanted and key not in given:
        displaced.add(key)
    return displaced


def after_what_they_use(variables: list[JsonValue], original: list[JsonValue]) -> list[JsonValue]:
    """Order variables so that each comes after those that it uses as $(NAME)."""
    place = {_name(item): index for index, item in reversed(list(enumerate(variables)))}
    before = {_name(item): (index, item) for index, item in enumerate(original)}

    def used_by(item: JsonValue) -> list[int]:
        value = mapping_at(item).get("value")
        names = (
            [name for name in _VARIABLE.findall(value) if name in place]
            if isinstance(value, str)
            else []
        )
        position, was = before.get(_name(item), (0, None))
        # What pointed forward before, and is as it was, is not this patch's business.
        return [
            place[n] for n in names if was != item or n not in before or before[n][0] < position
        ]

    order: list[int] = []
    seen: set[int] = set()
    waiting = [(index, False) for index in reversed(range(len(variables)))]
    while waiting:
        index, is_due = waiting.pop()
        if is_due:
            order.append(index)
        elif index not in seen:
            seen.add(index)
            waiting += [
                (index, True),
                *((i, False) for i in sorted(used_by(variables[index]), reverse=True)),
            ]
    return [variables[index] for index in order]


def require_images(
    merged: list[JsonValue], original: list[JsonValue], others: list[str], path: str
) -> None:
    """Fail if a patch adds a container without an image, which nearly always is a typo."""
    names = [_name(container) for container in original]
    known = set(names)
    for container in merged:
        if (name := _name(container)) not in known and not mapping_at(container).get("image"):
            there = [*names, *others]
            near = nearest(name, there) or ", ".join(there)
            hint = f"did you mean {near}?" if near else "give it one"
            hint = "it is in the pod's other list of containers" if name in others else hint
            hint = "a pods step changes every container" if "*" in name else hint
            raise EditError(
                f"{path} has no container {name!r}, and a new one needs an image; {hint}"
            )


def _name(item: JsonValue) -> str:
    return str(mapping_at(item).get("name"))
