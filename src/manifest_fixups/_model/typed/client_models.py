"""Turns a model of the kubernetes client, or any other pydantic model, into plain data."""

import re
from typing import Any

from pydantic import BaseModel

from manifest_fixups._data import JsonObject, pointer
from manifest_fixups._errors import ModelError
from manifest_fixups._model.typed.model_dump import dump_model
from manifest_fixups.kube import Problem
from manifest_fixups.kube._schema import api_versions_of, schema_for
from manifest_fixups.kube._validate import check_shape

_CLASS_NAME = re.compile(r"(\w*?)(V\d+(?:(?:alpha|beta)\d+)?)([A-Z]\w+)")


def client_type(model: type) -> tuple[str, str, str] | None:
    """The start of the group where the client's class says it, the version and the kind."""
    own = next((each for each in model.__mro__ if each.__module__.startswith("kubernetes.")), None)
    found = _CLASS_NAME.fullmatch(own.__name__) if own else None
    return (found[1].lower(), found[2].lower(), found[3]) if found else None


def body_of(model: Any) -> JsonObject:
    """The client leaves `apiVersion` and `kind` unset, so they are taken from its class."""
    named = client_type(type(model))
    if isinstance(model, BaseModel):
        body: JsonObject = dump_model(model)
    elif named:
        from kubernetes.client import ApiClient

        body = ApiClient().sanitize_for_serialization(model)
    else:
        raise ModelError(
            f"an object is a Resource, a mapping or a model, not {type(model).__name__}"
        )
    if not named:
        return body
    group, version, kind = named
    fitting = [
        each
        for each in api_versions_of(kind)
        if each.rpartition("/")[2] == version
        and (each.startswith(group) if group != "core" else each == version)
    ]
    if fitting:
        body = {"apiVersion": fitting[0], "kind": kind, **body}
        refuse_wrong_types(body, {})
    return body


def refuse_wrong_types(body: JsonObject, earlier: JsonObject) -> None:
    """The client's models check neither a list that is changed in place, nor that bytes are base64.

    What was wrong in the `earlier` version of the object is not the caller's doing, and may stay.
    """
    if not (wrong := _wrong_types(body)):
        return
    known = {_wherever_in_a_list(each) for each in _wrong_types(earlier)}
    for each in wrong:
        if _wherever_in_a_list(each) not in known:
            raise ModelError(f"{pointer(each.path)} {each.message}")


def _wrong_types(body: JsonObject) -> list[Problem]:
    found: list[Problem] = []
    if schema := schema_for(body):
        check_shape(body, schema, (), found)
    return [each for each in found if each.sort == "type"]


def _wherever_in_a_list(problem: Problem) -> tuple[str, ...]:
    return tuple(step for step in problem.path if isinstance(step, str))
