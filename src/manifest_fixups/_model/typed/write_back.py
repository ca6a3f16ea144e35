"""Carries what a caller changed in a model over to the object that the model was loaded from.

The model's dump before is compared with its dump after, never with the object, which differs
from both in unknown fields, defaults and spelling.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from pydantic import BaseModel

from manifest_fixups._data import JsonObject, JsonValue, align, dig, same
from manifest_fixups._model.typed.client_models import client_type, refuse_wrong_types
from manifest_fixups._model.typed.model_dump import children, dump_model, key_of

_ABSENT = object()


class _Loaded(NamedTuple):
    """A nested model as it was loaded. Holding the `model` keeps its address from being reused."""

    model: BaseModel
    source: JsonValue
    dumped: JsonValue
    assigned: set[str]


class Tracker:
    def __init__(self, model: BaseModel, source: JsonObject) -> None:
        self._model, self._source = model, source
        # An item keeps its own unknown fields wherever it is moved. Users' models can be neither
        # hashed nor marked, so they are found again by their address.
        self._loaded: dict[int, _Loaded] = {}
        self._remember(model, source, dump_model(model))

    def result(self) -> JsonValue:
        result = self._merge(self._model, _ABSENT, _ABSENT, dump_model(self._model))
        if client_type(type(self._model)):
            refuse_wrong_types(result, self._source)
        return result

    def _remember(self, live: Any, source: JsonValue, dumped: JsonValue) -> None:
        if isinstance(live, BaseModel) and source is not None:
            self._loaded[id(live)] = _Loaded(live, source, dumped, _assigned(live))
        for key, child in children(live).items():
            self._remember(child, dig(source, [key]), dig(dumped, [key]))

    def _merge(
        self, live: Any, source: JsonValue, before: JsonValue, after: JsonValue
    ) -> JsonValue:
        if loaded := self._loaded.get(id(live)):
            source, before = loaded.source, loaded.dumped
        if isinstance(after, dict):
            merged: JsonValue = self._merge_mapping(live, source, before, after)
        elif isinstance(after, list):
            merged = self._merge_list(children(live), source, before, after)
        else:
            merged = after
        if same(before, after) and not isinstance(source, (dict, list)):
            return source  # An unchanged value keeps its spelling, and a default stays absent.
        return merged

    def _merge_mapping(
        self, holder: Any, source: JsonValue, before: JsonValue, after: JsonValue
    ) -> JsonValue:
        live, is_model = children(holder), isinstance(holder, BaseModel)
        assigned = _assigned(holder) if is_model else set()
        loaded = self._loaded.get(id(holder))
        newly = assigned - loaded.assigned if loaded else assigned
        defaults = _untouched_defaults(holder) if is_model else set()
        before = before if isinstance(before, dict) else {}
        source = source if isinstance(source, dict) else {}
        result = {key: item for key, item in source.items() if key in after or key not in before}
        for key, value in after.items():
            old = source.get(key, _ABSENT), before.get(key, _ABSENT)
            if key not in source and key in defaults:
                continue
            if key not in source and (key in newly or isinstance(live.get(key), BaseModel)):
                old = _ABSENT, _ABSENT
            merged = self._merge(live.get(key), *old, value)
            is_empty_default = is_model and merged == {} and key not in source and key not in newly
            if merged is not _ABSENT and not is_empty_default:
                result[key] = merged
        return result

    def _merge_list(
        self, live: dict[Any, Any], source: JsonValue, before: JsonValue, after: JsonValue
    ) -> JsonValue:
        are_lists = isinstance(before, list) and isinstance(source, list)
        if not are_lists or len(source) != len(before):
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


def _assigned(live: Any) -> set[str]:
    """The keys of the fields that were given or assigned, as against left at their defaults."""
    fields = type(live).model_fields
    return {
        key_of(name, fields[name]) if name in fields else name for name in live.model_fields_set
    }


def _untouched_defaults(live: Any) -> set[str]:
    """A default that is a model is left to its own fields, any of which may have been assigned."""
    return {
        key_of(name, field)
        for name, field in type(live).model_fields.items()
        if name not in live.model_fields_set
        and not isinstance(value := getattr(live, name, None), BaseModel)
        and value == field.get_default(call_default_factory=True, validated_data=vars(live))
    }
