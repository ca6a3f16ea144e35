"""Finds the model of an object for which the caller names none."""

from functools import lru_cache

from pydantic import BaseModel

from manifest_fixups._data import JsonObject
from manifest_fixups._errors import ModelError
from manifest_fixups._model.typed.custom.building import custom_model
from manifest_fixups._model.typed.loading import find_model
from manifest_fixups._yaml.reader import read
from manifest_fixups.kube._schema.json_schemas import argocd_definition


def model_for(api_version: str, kind: str, crd_text: str | None) -> type[BaseModel]:
    if model := find_model(api_version, kind) or _from_crd(api_version, kind, crd_text):
        return model
    raise ModelError(
        f"the kubernetes client has no model of {api_version} {kind}, and its CRD is not in the"
        " stream; pass that as crds=, or a model of your own"
    )


@lru_cache(maxsize=64)
def definition_for(api_version: str, kind: str, crd_text: str | None) -> JsonObject | None:
    """Many objects share a CRD, which can take a second to read."""
    return read(crd_text) if crd_text else argocd_definition(api_version, kind)


@lru_cache(maxsize=256)
def _from_crd(api_version: str, kind: str, crd_text: str | None) -> type[BaseModel] | None:
    crd = definition_for(api_version, kind, crd_text)
    return custom_model(crd, api_version, kind) if crd else None
