"""Updates the strings of an object after a move or a rename: its addresses, flags and variables."""

import re
from collections.abc import Collection

from manifest_fixups import kube
from manifest_fixups._data import JsonObject, JsonPath
from manifest_fixups._model import Manifest, Resource
from manifest_fixups.kube._pods.texts import Text, texts_of
from manifest_fixups.transforms._moving.addresses import Addresses
from manifest_fixups.transforms._moving.derived_names import DerivedNames
from manifest_fixups.transforms._moving.moves import Moves
from manifest_fixups.transforms._moving.namespace_settings import NamespaceSettings
from manifest_fixups.transforms._moving.qualified_names import QualifiedNames

_VARIABLE = re.compile(r"\$[({]?(\w+)[)}]?")
_IDENTITY = (("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace"))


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
        texts = [each for each in texts_of(body) if each.path not in settled and _may_change(each)]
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
