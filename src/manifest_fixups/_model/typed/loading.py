"""Loads an object into a pydantic model as leniently as the API server would."""

from __future__ import annotations

import re
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from manifest_fixups._data import JsonObject, JsonPath, JsonValue, copy, dig, mapping_at, pointer
from manifest_fixups._errors import ModelError
from manifest_fixups._model.typed.error_paths import data_path, described
from manifest_fixups._model.typed.model_dump import children, dump_model, key_of
from manifest_fixups.kube import group_kind, is_built_in
from manifest_fixups.kube._api.removed_apis import SAME_FIELDS
from manifest_fixups.kube._schema.schemas import api_versions_of, is_quantity, nearest_schema

_CLASS_NAME = re.compile(r"(\w*?)(V\d+(?:(?:alpha|beta)\d+)?)([A-Z]\w+)")
Model = TypeVar("Model", bound=BaseModel)

# Go reads null as the type's zero value.
_ZERO_VALUES: JsonObject = {
    "string_type": "",
    "int_type": 0,
    "bool_type": False,
    "list_type": [],
    "dict_type": {},
    "model_type": {},
}
_MOST_PROBLEMS_SHOWN = 5


class Memory(set[str]):
    """Replaces a model's `model_fields_set`, with its `source` and its first dump on top.

    That set is the one part of any model that each way of copying keeps, and that has no
    say in how the model compares or is dumped.
    """

    source: JsonValue
    dumped: JsonValue
    assigned: set[str]


def remember(model: BaseModel, source: JsonValue) -> None:
    _remember(model, source, dump_model(model))


def memory_of(live: object) -> Memory | None:
    found = live.model_fields_set if isinstance(live, BaseModel) else None
    return found if isinstance(found, Memory) else None


def assigned_keys(live: BaseModel) -> set[str]:
    """Return the keys of the fields that were given or assigned, and not left at defaults."""
    fields = type(live).model_fields
    return {
        key_of(name, fields[name]) if name in fields else name for name in live.model_fields_set
    }


def _remember(live: Any, source: JsonValue, dumped: JsonValue) -> None:
    if isinstance(live, BaseModel) and source is not None:
        memory = Memory(live.model_fields_set)
        memory.source, memory.dumped, memory.assigned = source, dumped, assigned_keys(live)
        object.__setattr__(live, "__pydantic_fields_set__", memory)
    for key, child in children(live).items():
        _remember(child, dig(source, [key]), dig(dumped, [key]))


def client_type(model: type) -> tuple[str, str, str] | None:
    """Return the group's first word, the version and the kind that a client class is named for."""
    own = next((base for base in model.__mro__ if base.__module__.startswith("kubernetes.")), None)
    found = _CLASS_NAME.fullmatch(own.__name__) if own else None
    return (found[1].lower(), found[2].lower(), found[3]) if found else None


def kind_of(model: type) -> tuple[str | None, str] | None:
    """Return the apiVersion that a model tells, if any, and its kind."""
    if named := client_type(model):
        group, version, kind = named
        fitting = (
            known
            for known in api_versions_of(kind)
            if known.rpartition("/")[2] == version
            and (known.startswith(group) if group != "core" else known == version)
        )
        # The client may know a version that the table does not.
        is_an_object = {"kind", "metadata"} <= getattr(model, "attribute_map", {}).keys()
        return (next(fitting, None), kind) if is_an_object else None
    fields = getattr(model, "model_fields", {})
    fixed = {key_of(name, field): _fixed_value(field) for name, field in fields.items()}
    return (fixed.get("apiVersion"), str(fixed["kind"])) if fixed.get("kind") else None


def _fixed_value(field: FieldInfo) -> str | None:
    values = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    found = values[0] if len(values) == 1 else field.default
    return found if isinstance(found, str) else None


def with_header(body: JsonObject, model: type) -> JsonObject:
    """Fill in `apiVersion` and `kind` from the model's class, which the client leaves unset."""
    api_version, kind = kind_of(model) or (None, None)
    return {"apiVersion": api_version, "kind": kind, **body} if api_version else body


def find_model(api_version: str, kind: str) -> type[BaseModel] | None:
    """Return the kubernetes client's model of a built-in kind, or None for any other kind."""
    group, _, version = api_version.rpartition("/")
    if not is_built_in(group, kind):
        return None
    from kubernetes.client import models

    require_pydantic(models.V1ObjectMeta)
    name = SAME_FIELDS.get(api_version, version).capitalize() + kind
    prefix = (group.partition(".")[0] or "core").capitalize()
    return getattr(models, prefix + name, None) or getattr(models, name, None)


def require_pydantic(model: type) -> None:
    if isinstance(model, type) and issubclass(model, BaseModel):
        return
    if getattr(model, "__module__", "").startswith("kubernetes."):
        from kubernetes import __version__ as installed

        raise ModelError(
            f"the built-in models need kubernetes 37 or newer, and {installed} is installed;"
            " upgrade it, or use read() and edit() without a model"
        )
    raise ModelError("a model must be a subclass of pydantic's BaseModel")


def load_model(model: type[Model], body: JsonObject) -> Model:
    """Load `body` into a `model`, and remember the fields that the model does not know."""
    require_pydantic(model)
    named = client_type(model)
    if named and (problem := _why_it_is_the_wrong_model(model, named[2], body)):
        raise ModelError(f"{problem}, so {model.__name__} is the wrong model for it")
    loaded, problems = _validate(model, body)
    if loaded is None:
        words = [f"{pointer(path)} {described(kind)}" for path, kind in problems.items()]
        listed = "; ".join(words[:_MOST_PROBLEMS_SHOWN])
        raise ModelError(f"does not fit {model.__name__}: {listed}")
    remember(loaded, body)
    return loaded


def _why_it_is_the_wrong_model(model: type, models_kind: str, body: JsonObject) -> str | None:
    group, kind = group_kind(body)
    if is_built_in(group, kind):
        if models_kind != kind:
            return f"is no {models_kind}"
        right = find_model(body["apiVersion"], kind)
        return f"is a {right.__name__}" if right and not issubclass(model, right) else None
    # A custom kind may extend a built-in one, as a Rollout does a Deployment, or only share a name.
    namesakes = [
        {"apiVersion": version, "kind": models_kind} for version in api_versions_of(models_kind)
    ]
    specs = [nearest_schema(namesake).child("spec") for namesake in namesakes]
    known = [spec.child(key).exists for spec in specs for key in mapping_at(body, "spec")]
    return f"has no field of a built-in {models_kind}" if known and not any(known) else None


def _validate(model: type[Model], body: JsonObject) -> tuple[Model | None, dict[JsonPath, str]]:
    body = copy(body)
    repaired: set[JsonPath] = set()
    while True:
        try:
            return model.model_validate(body, extra=extra_policy(model)), {}
        except ValidationError as error:
            problems = [
                (data_path(body, detail["loc"], detail["type"]), detail["type"])
                for detail in error.errors()
            ]
        before = len(repaired)
        for path, kind in problems:
            if path and path not in repaired and _repair(body, path, kind):
                repaired.add(path)
        if len(repaired) == before:
            return None, dict(problems)


def extra_policy(model: type[BaseModel]) -> Any:
    return None if model.model_config.get("extra") == "allow" else "ignore"


def _repair(body: JsonObject, path: JsonPath, problem: str) -> bool:
    value = dig(body, path)
    if value is None and problem in _ZERO_VALUES:
        value = copy(_ZERO_VALUES[problem])
    elif problem == "string_type" and type(value) in (int, float) and is_quantity(body, path):
        # The client's models call a quantity a string, and the API server also takes a number.
        value = str(value)
    else:
        return False
    dig(body, path[:-1])[path[-1]] = value
    return True
