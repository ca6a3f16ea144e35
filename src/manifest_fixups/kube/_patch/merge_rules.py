"""What people mean by a merge, beyond what Kubernetes' merge keys say."""

import re

from manifest_fixups._data import JsonObject, JsonValue, mapping_at
from manifest_fixups._errors import EditError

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


def displaced_keys(field: str, original: JsonObject, patch: JsonObject) -> set[str]:
    """The keys of `original` that cannot stay beside what the patch sets."""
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
    """Kubernetes expands $(NAME) only if NAME comes earlier, so that variable is moved up."""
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
    """A new container without an image is nearly always a misspelt name."""
    names = [_name(each) for each in original]
    known = set(names)
    for container in merged:
        if (name := _name(container)) not in known and not mapping_at(container).get("image"):
            from difflib import get_close_matches

            there = [*names, *others]
            near = ", ".join(get_close_matches(name, there) or there)
            hint = f"did you mean {near}?" if near else "give it one"
            hint = "it is in the pod's other list of containers" if name in others else hint
            hint = "a pods step changes every container" if "*" in name else hint
            raise EditError(
                f"{path} has no container {name!r}, and a new one needs an image; {hint}"
            )


def _name(item: JsonValue) -> str:
    return str(mapping_at(item).get("name"))
