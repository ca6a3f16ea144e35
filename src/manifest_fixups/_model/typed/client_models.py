"""Which kind a model stands for."""

import re
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from manifest_fixups._data import JsonObject
from manifest_fixups._model.typed.model_dump import key_of
from manifest_fixups.kube._schema.table import api_versions_of

_CLASS_NAME = re.compile(r"(\w*?)(V\d+(?:(?:alpha|beta)\d+)?)([A-Z]\w+)")


def client_type(model: type) -> tuple[str, str, str] | None:
    """The start of the group where the client's class says it, the version and the kind."""
    own = next((each for each in model.__mro__ if each.__module__.startswith("kubernetes.")), None)
    found = _CLASS_NAME.fullmatch(own.__name__) if own else None
    return (found[1].lower(), found[2].lower(), found[3]) if found else None


def kind_of(model: type) -> tuple[str | None, str] | None:
    """The apiVersion where the model tells it, and the kind."""
    if named := client_type(model):
        group, version, kind = named
        fitting = (
            each
            for each in api_versions_of(kind)
            if each.rpartition("/")[2] == version
            and (each.startswith(group) if group != "core" else each == version)
        )
        # The client may know a version that our table does not.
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
    """The client leaves `apiVersion` and `kind` unset, so they are taken from its class."""
    api_version, kind = kind_of(model) or (None, None)
    return {"apiVersion": api_version, "kind": kind, **body} if api_version else body
