"""The data that a model stands for, once it is known to be right."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, ValidationError

from manifest_fixups._data import JsonObject, JsonPath, JsonValue, pointer, same
from manifest_fixups._errors import ModelError
from manifest_fixups._model.typed.client_models import client_type, with_header
from manifest_fixups._model.typed.error_paths import data_path, described
from manifest_fixups._model.typed.loading import extra_policy
from manifest_fixups._model.typed.memory import memory_of
from manifest_fixups._model.typed.model_dump import dump_model
from manifest_fixups._model.typed.write_back import written_back
from manifest_fixups.kube._schema.objects import schema_for
from manifest_fixups.kube._validate.built_in_schema import check_shape
from manifest_fixups.kube._validate.problem import Problem
from manifest_fixups.kube._validate.validation import problems

_Faults = dict[JsonPath, str]


def body_of(model: Any) -> JsonObject:
    """A new object."""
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
    _refuse_new(_wrong_types, {} if memory is None else memory.source, body)
    return body


def edited(
    model: BaseModel, source: JsonObject, crd: Callable[[], JsonObject | None]
) -> JsonObject:
    """The object that was `source`, after the changes to its `model`."""
    _refuse_misfits(model)
    body: JsonObject = written_back(model)
    if not same(source, body):
        _refuse_new(_wrong_types, source, body)
        if not schema_for(body) and (definition := crd()):
            _refuse_new(lambda each: _against(definition, each), source, body)
    return body


def _refuse_new(faults: Callable[[Any], _Faults], earlier: JsonValue, now: JsonValue) -> None:
    """What was wrong before is not the caller's doing, and may stay, wherever it is in a list."""
    found = faults(now)
    known = {_keys(path) for path in faults(earlier)} if found and earlier else set()
    for path, words in found.items():
        if _keys(path) not in known:
            raise ModelError(f"{pointer(path)} {words}")


def _keys(path: JsonPath) -> tuple[str, ...]:
    return tuple(step for step in path if isinstance(step, str))


def _refuse_misfits(model: BaseModel) -> None:
    """Most models check no assignment, and none checks a list that is changed in place."""

    def misfits(dumped: JsonValue) -> _Faults:
        kind = type(model)
        try:
            kind.model_validate_json(json.dumps(dumped), strict=True, extra=extra_policy(kind))
        except ValidationError as error:
            # A dump leaves out what is None, so nothing can be said to be missing.
            found = (each for each in error.errors() if each["type"] != "missing")
            return {data_path(dumped, each["loc"]): described(each["type"]) for each in found}
        return {}

    # Kubernetes' own schema says better what is wrong with one of the client's.
    if not client_type(type(model)):
        memory = memory_of(model)
        _refuse_new(misfits, None if memory is None else memory.dumped, dump_model(model))


def _wrong_types(body: JsonObject) -> _Faults:
    found: list[Problem] = []
    if schema := schema_for(body):
        check_shape(body, schema, (), found)
    return {each.path: each.message for each in found if each.sort == "type"}


def _against(crd: JsonObject, body: JsonObject) -> _Faults:
    found = (each for each in problems(body, crd) if each.sort in ("type", "value", "unknown"))
    return {each.path: each.message for each in found}
