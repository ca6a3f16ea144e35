"""Finds or builds the model of an object for which the caller names none."""

import operator
from functools import lru_cache, reduce
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, create_model

from manifest_fixups._data import JsonObject
from manifest_fixups._errors import ModelError
from manifest_fixups._model.typed.crd_classes import CONFIG, Classes, Member, Type
from manifest_fixups._model.typed.loading import find_model, require_pydantic
from manifest_fixups._yaml.reader import read
from manifest_fixups.kube._schema.json_schemas import argocd_definition
from manifest_fixups.kube._schema.schemas import version_in

_OWN: dict[str, Any] = {plain.__name__: plain for plain in (str, int, float, bool, list, dict)}


def custom_model(crd: JsonObject, api_version: str, kind: str) -> type[BaseModel]:
    if not version_in(crd, api_version):
        raise ModelError(f"its CRD does not have {api_version}")
    classes = Classes()
    root = classes.reserve(kind)
    classes.add_kind(crd, api_version, kind, root)
    known: dict[str, Any] = {**_OWN, "Any": Any, "None": type(None)}
    for name, members in classes.members.items():
        fields: dict[str, Any] = {member.name: _field(member, known) for member in members}
        known[name] = create_model(name, __config__=CONFIG, **fields)
    model: type[BaseModel] = known[root]
    return model


def _field(member: Member, known: dict[str, Any]) -> tuple[Any, Any]:
    type_ = _annotation(member.type, known)
    options: dict[str, Any] = {"validation_alias": member.key, "serialization_alias": member.key}
    if member.absent == "empty":
        options["default_factory"] = dict if member.type.name == "dict" else type_.model_construct
    elif member.absent != "required":
        options["default"] = member.type.values[0] if member.absent == "constant" else None
    return type_, Field(**options)


def _annotation(type_: Type, known: dict[str, Any]) -> Any:
    if type_.limits:
        limits: dict[str, Any] = dict(type_.limits)
        return Annotated[_annotation(type_._replace(limits=()), known), Field(**limits)]
    parts = tuple(_annotation(part, known) for part in type_.parts)
    if type_.name == "|":
        return reduce(operator.or_, parts)
    if type_.values:
        return Literal[type_.values]
    if type_.name in known:
        return known[type_.name][parts] if parts else known[type_.name]
    from kubernetes.client import models

    require_pydantic(model := getattr(models, type_.name))
    return model


def model_for(api_version: str, kind: str, crd_text: str | None) -> type[BaseModel]:
    if model := find_model(api_version, kind) or _from_crd(api_version, kind, crd_text):
        return model
    raise ModelError(
        f"the kubernetes client has no model of {api_version} {kind}, and its CRD is not in the"
        " stream; pass that as crds=, or a model of your own"
    )


@lru_cache(maxsize=64)
def definition_for(api_version: str, kind: str, crd_text: str | None) -> JsonObject | None:
    """Return a kind's CRD as plain data. It is cached, since one can take a second to parse."""
    return read(crd_text) if crd_text else argocd_definition(api_version, kind)


@lru_cache(maxsize=256)
def _from_crd(api_version: str, kind: str, crd_text: str | None) -> type[BaseModel] | None:
    crd = definition_for(api_version, kind, crd_text)
    return custom_model(crd, api_version, kind) if crd else None
