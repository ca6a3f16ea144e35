"""Makes the strings of an object follow a move: its addresses, flags and variables."""

import re
from collections.abc import Collection, Iterator

from manifest_fixups import kube
from manifest_fixups._data import JsonObject, JsonPath
from manifest_fixups._model import Manifest, Resource
from manifest_fixups.kube._pods import Text, texts_of
from manifest_fixups.transforms._moving.addresses import Addresses
from manifest_fixups.transforms._moving.derived_names import DerivedNames
from manifest_fixups.transforms._moving.moves import Moves
from manifest_fixups.transforms._moving.qualified_names import QualifiedNames

_VARIABLE = re.compile(r"\$[({]?(\w+)[)}]?")
_NEVER = (("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace"))


class TextFollower:
    def __init__(self, manifest: Manifest, moves: Moves) -> None:
        self._moves, self._names = moves, QualifiedNames(moves)
        self._addresses, self.derived = Addresses(manifest, moves), DerivedNames(manifest, moves)

    def follow(
        self, manifest: Manifest, holder: Resource, body: JsonObject, settled: Collection[JsonPath]
    ) -> Iterator[tuple[JsonPath, str]]:
        """Changes `body` outside the `settled` paths. Yields what cannot follow, and why."""
        if holder.group_kind == kube.CRD:
            return
        home = self._moves.former_place(holder)[0]
        texts = [t for t in texts_of(body) if t.path not in settled and _may_follow(t)]
        named = [text._replace(value=self._names.followed(text, holder, home)) for text in texts]
        named = [text._replace(value=self.derived.followed(text, holder)) for text in named]
        variables = {
            text.name: text.value
            for text in named
            if text.sort == "variable" and text.value in self._addresses.words
        }
        for old, text in zip(texts, named, strict=True):
            new = self._addresses.updated(text, holder).value
            if variables and "$" in new:
                new = self._through_variables(text._replace(value=new), variables, holder)
            if new != old.value and text.sort == "binary":
                yield text.path, "names a Service that has moved, in data that is not text"
                continue
            if new != old.value:
                text.set(body, new)
                manifest.note(holder, f"{kube.pointer(text.path)} follows what it names")
            elif self._seems_left_behind(text, holder, home):
                problem = f"{kube.pointer(text.path)} seems to name a former namespace or name"
                manifest.warn(f"{problem}, and stays as it is; change it with a patch", holder)
            if doubt := self._addresses.doubt_about(text._replace(value=new), holder):
                yield text.path, doubt

    def _through_variables(self, text: Text, variables: dict[str, str], holder: Resource) -> str:
        """A variable such as ENV=prod means other things too, so the address is written out."""
        whole = _VARIABLE.sub(lambda found: variables.get(found[1], found[0]), text.value)
        followed = self._addresses.updated(text._replace(value=whole), holder).value
        return text.value if followed == whole else followed

    def _seems_left_behind(self, text: Text, holder: Resource, home: str | None) -> bool:
        """Only the program that reads these knows what they mean."""
        if text.sort == "variable":
            return "name" not in text.name.lower() and bool(
                self._addresses._new_name(text.value, holder)
            )
        if text.value not in self._moves.emptied or text.path[0] == "metadata":
            return False
        if holder.kind == "RoleBinding":
            return text.name == "namespace" and text.value == home
        is_custom = not kube.is_built_in(*holder.group_kind)
        is_foreign = any("vault" in str(step).lower() for step in text.path[-2:])
        return (
            is_custom and text.name.lower().endswith(("namespace", "namespaces")) and not is_foreign
        )


def _may_follow(text: Text) -> bool:
    is_a_label = any(step in ("labels", "matchLabels", "selector") for step in text.path[-2:])
    return text.path not in _NEVER and text.name != "image" and not is_a_label
