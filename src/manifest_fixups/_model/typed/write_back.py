"""Carries what a caller changed in a model over to the object's data.

The model's dump before is compared with its dump after, never with the object, which differs
from both in unknown fields, defaults and spelling.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, ValidationError

from manifest_fixups._data import JsonObject, JsonPath, JsonValue, align, dig, pointer, same
from manifest_fixups._errors import ModelError
from manifest_fixups._model.typed.error_paths import data_path, described
from manifest_fixups._model.typed.loading import (
    assigned_keys,
    client_type,
    extra_policy,
    memory_of,
    with_header,
)
from manifest_fixups._model.typed.model_dump import children, dump_model, key_of
from manifest_fixups.kube._schema.schemas import schema_for
from manifest_fixups.kube._validate.built_in_schema import check_shape
from manifest_fixups.kube._validate.field import Problem
from manifest_fixups.kube._validate.validation import problems

_ABSENT = object()
_Faults = dict[JsonPath, str]


def written_back(model: BaseModel) -> JsonValue:
    """Return a model's data, with the unknown fields that it or its parts were loaded with."""
    dumped = dump_model(model)
    return (
        _merge(model, _ABSENT, _ABSENT, dumped)
        if memory_of(model) is not None
        else _whole(model, dumped)
    )


def _whole(live: Any, dumped: JsonValue) -> JsonValue:
    """Return the data of a new value with its defaults, and any loaded part as it was read."""
    if memory_of(live) is not None:
        return _merge(live, _ABSENT, _ABSENT, dumped)
    parts = children(live)
    if isinstance(dumped, dict):
        whole = {key: _whole(parts.get(key), value) for key, value in dumped.items()}
        return _in_the_usual_order(whole) if isinstance(live, BaseModel) else whole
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
    unplaced -= {
        index for index in unplaced for memory in memories if memory.source == source[index]
    }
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
            "a new item may replace one that has fields which its model does not know, and"
            " they would be lost; change the item itself or a model_copy of it, or remove it first"
        )
    return result


def _has_more(source: JsonValue, dumped: JsonValue) -> bool:
    """Say whether the source has a field that the dump lacks."""
    if not isinstance(source, (dict, list)):
        return source is not None and dumped is None
    entries = source.items() if isinstance(source, dict) else enumerate(source)
    return dumped is None or any(_has_more(entry, dig(dumped, [key])) for key, entry in entries)


def _differ(one: JsonValue, other: JsonValue) -> bool:
    name = dig(one, ["name"])
    return bool(one != other and (name is None or name != dig(other, ["name"])))


def _untouched_defaults(live: Any) -> set[str]:
    """Return the keys that still have their default. A nested model judges its own fields."""
    return {
        key_of(name, field)
        for name, field in type(live).model_fields.items()
        if name not in live.model_fields_set
        and not isinstance(value := getattr(live, name, None), BaseModel)
        and value == field.get_default(call_default_factory=True, validated_data=vars(live))
    }


def body_of(model: Any, crd_of: Callable[[JsonObject], JsonObject | None]) -> JsonObject:
    """Return the data of a new object that is given as a model, and check it as an edit is."""
    if isinstance(model, BaseModel):
        _refuse_misfits(model)
        body: JsonObject = written_back(model)
    elif client_type(type(model)):
        from kubernetes.client import ApiClient

        body = ApiClient().sanitize_for_serialization(model)
    else:
        problem = f"an object is a Resource, a mapping or a model, not {type(model).__name__}"
        raise ModelError(problem)
    body = with_header(body, type(model))
    memory = memory_of(model)
    refuse_new_faults({} if memory is None else memory.source, body, lambda: crd_of(body))
    return _in_the_usual_order(body) if memory is None else body


def _in_the_usual_order(mapping: JsonObject) -> JsonObject:
    """Return a model's data with its header and its name first, as people write them."""
    first = ("apiVersion", "kind", "metadata", "name")
    return {key: mapping[key] for key in first if key in mapping} | mapping


def edited(
    model: BaseModel, source: JsonObject, crd: Callable[[], JsonObject | None]
) -> JsonObject:
    """Return the object that was `source`, after the changes to its `model`."""
    _refuse_misfits(model)
    body: JsonObject = written_back(model)
    refuse_new_faults(source, body, crd)
    return body


def refuse_new_faults(
    source: JsonObject, body: JsonObject, crd: Callable[[], JsonObject | None]
) -> None:
    """Fail if an object has a wrong type or breaks its CRD, where its `source` did not."""
    if not same(source, body):
        _refuse_new(_wrong_types, source, body)
        if not schema_for(body) and (definition := crd()):
            _refuse_new(lambda data: _against(definition, data), source, body)


def _refuse_new(faults: Callable[[Any], _Faults], earlier: JsonValue, now: JsonValue) -> None:
    """Fail on a fault that the edit has added. One that was there before may stay."""
    found = faults(now)
    known = {_keys(path) for path in faults(earlier)} if found and earlier else set()
    for path, words in found.items():
        if _keys(path) not in known:
            raise ModelError(f"{pointer(path)} {words}")


def _keys(path: JsonPath) -> tuple[str, ...]:
    return tuple(step for step in path if isinstance(step, str))


def _refuse_misfits(model: BaseModel) -> None:
    """Fail if a model holds a value of the wrong type, which assignment does not check."""

    def misfits(dumped: JsonValue) -> _Faults:
        kind = type(model)
        try:
            kind.model_validate_json(json.dumps(dumped), strict=True, extra=extra_policy(kind))
        except ValidationError as error:
            # A dump leaves out what is None, so nothing can be said to be missing.
            found = (detail for detail in error.errors() if detail["type"] != "missing")
            return {data_path(dumped, detail["loc"]): described(detail["type"]) for detail in found}
        return {}

    # Kubernetes' own schema says better what is wrong with one of the client's.
    if not client_type(type(model)):
        memory = memory_of(model)
        _refuse_new(misfits, None if memory is None else memory.dumped, dump_model(model))


def _wrong_types(body: JsonObject) -> _Faults:
    found: list[Problem] = []
    if schema := schema_for(body):
        check_shape(body, schema, (), found)
    return {problem.path: problem.message for problem in found if problem.sort == "type"}


def _against(crd: JsonObject, body: JsonObject) -> _Faults:
    found = (
        problem for problem in problems(body, crd) if problem.sort in ("type", "value", "unknown")
    )
    return {problem.path: problem.message for problem in found}
