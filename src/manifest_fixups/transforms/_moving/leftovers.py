"""Warns where a former namespace or name is left in a place that the table of references lacks.

Only the program that reads an argument knows what it means, so none of these is rewritten.
"""

import re
from collections.abc import Collection, Iterator

from manifest_fixups import kube
from manifest_fixups._data import JsonObject, JsonPath
from manifest_fixups._model import Manifest, Resource
from manifest_fixups._yaml import may_mention
from manifest_fixups.kube._pods import settings_of
from manifest_fixups.transforms._moving.place import Place

# A flag with one of these words in its name takes the name of an object of that kind.
_KINDS_BY_WORD = {
    "configmap": ("ConfigMap",),
    "secret": ("Secret",),
    "service": ("Service",),
    "webhook": ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"),
}


class Leftovers:
    def __init__(
        self, gone: Collection[tuple[str, Place, Place]], emptied: Collection[str]
    ) -> None:
        """`gone` has the kind, the former place and the new place of each object that changed."""
        self._emptied = emptied
        self._qualified = {f"{old[0]}/{old[1]}" for _, old, new in gone if old != new}
        self._renamed = {(kind, new[0], old[1]) for kind, old, new in gone if old[1] != new[1]}

    def warn(
        self, manifest: Manifest, resource: Resource, body: JsonObject | None, came_from: str | None
    ) -> None:
        """`body` is given where the resource has been read already."""
        is_binding = resource.kind == "RoleBinding" and came_from in self._emptied
        if not (is_binding or kube.may_hold_pods(resource.group_kind)):
            return
        if not (self._renamed or may_mention(resource.text, self._emptied)):
            return
        body = body or resource.read()
        found = dict.fromkeys(self._in_containers(body, resource.namespace))
        if is_binding:
            subjects = kube.values_at(body, ("subjects", "*", "namespace"))
            found |= dict.fromkeys(path for path, name in subjects if name == came_from)
        elif not kube.is_built_in(*resource.group_kind):
            found |= dict.fromkeys(self._in_unknown_fields(body))
        for path in found:
            problem = f"{kube.pointer(path)} seems to name a former namespace or name"
            manifest.warn(f"{problem}, and stays as it is; change it with a patch", resource)

    def _in_containers(self, body: JsonObject, home: str | None) -> Iterator[JsonPath]:
        for path, name, value in settings_of(body):
            words = re.sub("[^a-z]", "", name.lower())
            # A variable such as OTEL_SERVICE_NAME is only a label.
            kinds = [
                kind
                for word, kinds in _KINDS_BY_WORD.items()
                if word in words and (word != "service" or name.startswith("-"))
                for kind in kinds
            ]
            for each in value.removeprefix("$(POD_NAMESPACE)/").split(","):
                if (
                    each in self._qualified
                    or (each in self._emptied and ("namespace" in words or name == "-n"))
                    or any(
                        (k, where, each) in self._renamed for k in kinds for where in (home, None)
                    )
                ):
                    yield path

    def _in_unknown_fields(self, body: JsonObject) -> Iterator[JsonPath]:
        known = {each.path[:-1] for each in kube.references(body)}
        for path, text in kube.strings_in(body):
            key = str(path[-2] if isinstance(path[-1], int) else path[-1]).lower()
            is_ours = path[0] == "metadata" or path[:-1] in known
            if text in self._emptied and key.endswith(("namespace", "namespaces")) and not is_ours:
                yield path
