"""Updates the strings of an object after a move or a rename."""

import re
from collections.abc import Collection

from manifest_fixups import kube
from manifest_fixups._data import JsonObject, JsonPath
from manifest_fixups._model import Manifest, Resource
from manifest_fixups.kube._addresses import service_variables, variable_prefix
from manifest_fixups.kube._pods.texts import Text, texts_of
from manifest_fixups.transforms._moving.addresses import Addresses
from manifest_fixups.transforms._moving.moves import Moves
from manifest_fixups.transforms._moving.namespace_settings import NamespaceSettings
from manifest_fixups.transforms._moving.qualified_names import QualifiedNames

_NAMESPACE_FLAG = re.compile(r"(?<![\w-])(?:-n|--namespace)\W+([a-z0-9][-a-z0-9]*)")
# Only workloads count, since `secret/db` may as well be a path in a vault.
_FOR_KUBECTL = re.compile(
    r"(?<![\w./-])(deploy|deployment|sts|statefulset|ds|daemonset|job|cronjob)"
    r"/([-.a-z0-9]+)(?![\w./-])"
)
_SHORT_KINDS = {"deploy": "deployment", "sts": "statefulset", "ds": "daemonset"}
_RELOADED = re.compile(r"(secret|configmap)\.reloader\.stakater\.com/reload")
_VARIABLE = re.compile(r"\$[({]?(\w+)[)}]?")
_IDENTITY = (("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace"))


class DerivedNames:
    def __init__(self, manifest: Manifest, moves: Moves) -> None:
        self._new_names: dict[tuple[str, str | None, str], str] = {}
        self._claims: dict[tuple[str | None, str], str] = {}
        self._declared_claims = {
            resource.name for resource in manifest if resource.kind == "PersistentVolumeClaim"
        }
        # These are the words that may show a use of a name which they do not contain.
        self.words: set[str] = set()
        for obj in manifest:
            if (former := moves.former_place(obj)[1]) != obj.name:
                self._record(obj, former)

    def _record(self, renamed: Resource, former: str) -> None:
        home = renamed.namespace
        self._new_names[renamed.kind.lower(), home, former] = renamed.name
        if renamed.kind == "Service":
            self._new_names["variable", home, variable_prefix(former)] = variable_prefix(
                renamed.name
            )
            self.words.add(variable_prefix(former))
        elif renamed.kind == "StatefulSet":
            path = ("spec", "volumeClaimTemplates", "*", "metadata", "name")
            for _, claim in kube.values_at(renamed.read(), path):
                self._claims[home, f"{claim}-{former}"] = f"{claim}-{renamed.name}"

    def followed(self, text: Text, holder: Resource) -> str:
        def new(kind: str, name: str) -> str:
            return self._new_names.get((_SHORT_KINDS.get(kind, kind), holder.namespace, name), name)

        value = text.value
        if not self._new_names:
            return value
        if text.name == "claimName" and value not in self._declared_claims:
            start, _, ordinal = value.rpartition("-")
            claim = self._claims.get((holder.namespace, start)) if ordinal.isdigit() else None
            return f"{claim}-{ordinal}" if claim else value
        if reloaded := _RELOADED.fullmatch(text.name):
            return re.sub(r"[^,\s]+", lambda name: new(reloaded[1], name[0]), value)
        if _is_for_kubectl(text, holder):
            value = _FOR_KUBECTL.sub(lambda found: f"{found[1]}/{new(found[1], found[2])}", value)

        edits = (
            (*found.span("service"), new("variable", found["service"]))
            for found in service_variables(value)
            if not _sets_itself(holder, found[0].lstrip("$({"))
        )
        return text._replace(value=value).replaced(edits).value


def _sets_itself(workload: Resource, variable: str) -> bool:
    """Say whether a workload gives a value of its own to a variable that the kubelet would set."""
    return bool(re.search(rf"(?<![\w$({{]){variable}\b", workload.text))


def _is_for_kubectl(text: Text, holder: Resource) -> bool:
    is_a_word = text.name in ("command", "args") and _FOR_KUBECTL.fullmatch(text.value)
    if not (is_a_word or "kubectl" in text.value):
        return False
    return set(_NAMESPACE_FLAG.findall(holder.text)) <= {holder.namespace}


class TextUpdater:
    def __init__(self, manifest: Manifest, moves: Moves) -> None:
        self._moves, self._names = moves, QualifiedNames(manifest, moves)
        self._addresses, self.derived = Addresses(manifest, moves), DerivedNames(manifest, moves)
        self._settings = NamespaceSettings(manifest, moves)

    def update(
        self, manifest: Manifest, holder: Resource, body: JsonObject, settled: Collection[JsonPath]
    ) -> None:
        """Change each certain mention in `body`, outside the `settled` paths."""
        home = self._moves.former_place(holder)[0]
        texts = [text for text in texts_of(body) if text.path not in settled and _may_change(text)]
        named = [self._with_new_names(text, holder, home) for text in texts]
        variables = {
            text.name: text.value
            for text in named
            if text.sort == "variable" and text.value in self._addresses.words
        }
        for old, text in zip(texts, named, strict=True):
            new = self._with_variables_written_out(text, variables, holder)
            if new.value != old.value:
                text.set(body, new.value)
                manifest.note(holder, f"{kube.pointer(text.path)} is updated")

    def _with_new_names(self, text: Text, holder: Resource, home: str | None) -> Text:
        text = self._settings.updated(text, holder)
        text = text._replace(value=self._names.followed(text, holder, home))
        return text._replace(value=self.derived.followed(text, holder))

    def _with_variables_written_out(
        self, text: Text, variables: dict[str, str], holder: Resource
    ) -> Text:
        """Update the addresses in `text`, also those that are put together from `variables`.

        A variable such as ENV=prod may mean other things too, so the address is written out.
        """
        whole = _VARIABLE.sub(lambda found: variables.get(found[1], found[0]), text.value)
        if whole != text.value:
            expanded = self._addresses.updated(text._replace(value=whole), holder)
            if expanded.value != whole:
                return expanded
        return self._addresses.updated(text, holder)


def _may_change(text: Text) -> bool:
    is_label = any(step in ("labels", "matchLabels", "selector") for step in text.path[-2:])
    is_fixed = text.path in _IDENTITY or text.name == "image" or text.sort == "binary"
    return not (is_fixed or is_label)
