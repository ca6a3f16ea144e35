"""Carries what a caller changed in a model over to the object that the model was loaded from.

The model's dump before is compared with its dump after, never with the object, which differs
from both in unknown fields, defaults and spelling.
"""

from __future__ import annotations

from typing import Any

from pydantic import BaseModel

from manifest_fixups._data import JsonValue, align, dig, same
from manifest_fixups._errors import ModelError
from manifest_fixups._model.typed.memory import assigned_keys, memory_of
from manifest_fixups._model.typed.model_dump import children, dump_model, key_of

_ABSENT = object()


def written_back(model: BaseModel) -> JsonValue:
    """Its data, with every field that it or a part of it was loaded with and does not know."""
    dumped = dump_model(model)
    return (
        _merge(model, _ABSENT, _ABSENT, dumped)
        if memory_of(model) is not None
        else _whole(model, dumped)
    )


def _whole(live: Any, dumped: JsonValue) -> JsonValue:
    """A new object is written with its defaults. A part that was loaded is written as it was."""
    if memory_of(live) is not None:
        return _merge(live, _ABSENT, _ABSENT, dumped)
    parts = children(live)
    if isinstance(dumped, dict):
        return {key: _whole(parts.get(key), value) for key, value in dumped.items()}
    if isinstance(dumped, list):
        return [_whole(parts.get(index), value) for index, value in enumerate(dumped)]
    return dumped


def _merge(live: Any, source: JsonValue, before: JsonValue, after: JsonValue) -> JsonValue:
    if (memory := memory_of(live)) is not None:
        source, before = memory.source, memory.dumped
    if isinstance(after, dict):
        merged: JsonValue = _merge_mapping(live, source, before, after)
    elif isinstance(after, list):
        merged = _merge_list(children(live), source, before, after)
    else:
        merged = after
    if same(before, after) and not isinstance(source, (dict, list)):
        return source  # An unchanged value keeps its spelling, and a default stays absent.
    return merged


def _merge_mapping(
    holder: Any, source: JsonValue, before: JsonValue, after: JsonValue
) -> JsonValue:
    live, is_model = children(holder), isinstance(holder, BaseModel)
    assigned = assigned_keys(holder) if is_model else set()
    memory = memory_of(holder)
    newly = assigned if memory is None else assigned - memory.assigned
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
        merged = _merge(live.get(key), *old, value)
        is_empty_default = is_model and merged == {} and key not in source and key not in newly
        if merged is not _ABSENT and not is_empty_default:
            result[key] = merged
    return result


def _merge_list(
    live: dict[Any, Any], source: JsonValue, before: JsonValue, after: JsonValue
) -> JsonValue:
    are_lists = isinstance(before, list) and isinstance(source, list)
    if not are_lists or len(source) != len(before):
        source = before = []
    memories = [memory for memory in map(memory_of, live.values()) if memory is not None]
    result, has_a_stranger = [], False
    unplaced = {index for index in range(len(before)) if _has_more(source[index], before[index])}
    unplaced -= {index for index in unplaced for each in memories if each.source == source[index]}
    for index, old in enumerate(align(before, after)):
        item, value = live.get(index), after[index]
        is_new = memory_of(item) is None
        # A new model in an old one's place is another item, unless it has that one's name.
        if old is None or (isinstance(item, BaseModel) and _differ(before[old], value)):
            result.append(_merge(item, _ABSENT, _ABSENT, value))
            has_a_stranger |= is_new and dig(value, ["name"]) is None
        else:
            result.append(_merge(item, source[old], before[old], value))
            unplaced -= {old} if is_new else set()
    if unplaced and has_a_stranger:
        raise ModelError(
            "a new item may stand for one that has fields which its model does not know, and"
            " they would be lost; change the item itself or a model_copy of it, or remove it first"
        )
    return result


def _has_more(source: JsonValue, dumped: JsonValue) -> bool:
    """Whether the source has a field that the dump lacks."""
    if not isinstance(source, (dict, list)):
        return source is not None and dumped is None
    entries = source.items() if isinstance(source, dict) else enumerate(source)
    return dumped is None or any(_has_more(each, dig(dumped, [key])) for key, each in entries)


def _differ(one: JsonValue, other: JsonValue) -> bool:
    name = dig(one, ["name"])
    return bool(one != other and (name is None or name != dig(other, ["name"])))


def _untouched_defaults(live: Any) -> set[str]:
    """A default that is a model is left to its own fields, any of which may have been assigned."""
    return {
        key_of(name, field)
        for name, field in type(live).model_fields.items()
        if name not in live.model_fields_set
        and not isinstance(value := getattr(live, name, None), BaseModel)
        and value == field.get_default(call_default_factory=True, validated_data=vars(live))
    }
