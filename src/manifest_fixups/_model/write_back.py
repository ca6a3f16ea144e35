"""Carries what a caller changed in a model over to the object that the model was loaded from.

The model's dump before is compared with its dump after, never with the object, which differs
from both in unknown fields, defaults and spelling.
"""

from __future__ import annotations

from typing import Any

from pydantic import BaseModel, RootModel

from manifest_fixups._errors import ModelError
from manifest_fixups._json import JsonObject, JsonValue, dig, same
from manifest_fixups._yaml.align import align

_ABSENT = object()


class Tracker:
    def __init__(self, model: BaseModel, source: JsonObject) -> None:
        self._model = model
        # By id, each nested model, with its part of the source and of the dump. An item keeps
        # its own unknown fields that way, wherever it is moved.
        self._loaded: dict[int, tuple[BaseModel, JsonValue, JsonValue]] = {}
        self._remember(model, source, _dump(model))

    def result(self) -> JsonValue:
        return self._merge(self._model, _ABSENT, _ABSENT, _dump(self._model))

    def _remember(self, live: Any, source: JsonValue, dumped: JsonValue) -> None:
        if isinstance(live, BaseModel) and source is not None:
            self._loaded[id(live)] = (live, source, dumped)
        for key, child in _children(live).items():
            self._remember(child, dig(source, [key]), dig(dumped, [key]))

    def _merge(
        self, live: Any, source: JsonValue, before: JsonValue, after: JsonValue
    ) -> JsonValue:
        if id(live) in self._loaded:
            _, source, before = self._loaded[id(live)]
        if isinstance(after, dict):
            merged: JsonValue = self._merge_mapping(_children(live), source, before, after)
        elif isinstance(after, list):
            merged = self._merge_list(_children(live), source, before, after)
        else:
            merged = after
        if same(before, after) and not isinstance(source, (dict, list)):
            return source  # An unchanged value keeps its spelling, and a default stays absent.
        return merged

    def _merge_mapping(
        self, live: dict[Any, Any], source: JsonValue, before: JsonValue, after: JsonValue
    ) -> JsonValue:
        before = before if isinstance(before, dict) else {}
        source = source if isinstance(source, dict) else {}
        result = {key: item for key, item in source.items() if key in after or key not in before}
        for key, value in after.items():
            old = source.get(key, _ABSENT), before.get(key, _ABSENT)
            if (merged := self._merge(live.get(key), *old, value)) is not _ABSENT:
                result[key] = merged
        return result

    def _merge_list(
        self, live: dict[Any, Any], source: JsonValue, before: JsonValue, after: JsonValue
    ) -> JsonValue:
        if not (isinstance(before, list) and isinstance(source, list)) or len(source) != len(
            before
        ):
            source = before = []
        result = []
        for index, old in enumerate(align(before, after)):
            value = after[index]
            # A new model in an old one's place is another item, unless it has that one's name.
            if old is None or (
                isinstance(live.get(index), BaseModel) and _differ(before[old], value)
            ):
                result.append(self._merge(live.get(index), _ABSENT, _ABSENT, value))
            else:
                result.append(self._merge(live.get(index), source[old], before[old], value))
        return result


def _differ(one: JsonValue, other: JsonValue) -> bool:
    name = dig(one, ["name"])
    return bool(one != other and (name is None or name != dig(other, ["name"])))


def _children(live: Any) -> dict[Any, Any]:
    """What a value holds, under the keys of its dump."""
    if isinstance(live, RootModel):
        return _children(live.root)
    if isinstance(live, BaseModel):
        return {
            field.serialization_alias or field.alias or name: getattr(live, name, None)
            for name, field in type(live).model_fields.items()
        }
    if isinstance(live, (list, tuple)):
        return dict(enumerate(live))
    return live if isinstance(live, dict) else {}


def _dump(model: BaseModel) -> JsonValue:
    from pydantic import SecretBytes, SecretStr

    def reveal(live: Any, dumped: JsonValue) -> JsonValue:
        # A dump shows a secret as asterisks, which would hide a change or be written back.
        if isinstance(live, (SecretStr, SecretBytes)):
            secret = live.get_secret_value()
            return secret.decode() if isinstance(secret, bytes) else secret
        for key, child in _children(live).items():
            if dig(dumped, [key]) is not None:
                dumped[key] = reveal(child, dumped[key])
        return dumped

    try:
        dumped = model.model_dump(mode="json", by_alias=True, exclude_none=True, warnings=False)
    except ValueError:
        raise ModelError(f"{type(model).__name__} holds a value that is not JSON") from None
    return reveal(model, dumped)
