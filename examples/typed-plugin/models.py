"""Models of custom resources, written by `manifest-fixups models`. Do not edit them."""

from typing import Annotated, Any, Literal

from kubernetes.client import (
    V1ObjectMeta,
)
from pydantic import BaseModel, ConfigDict, Field


class _Model(BaseModel):
    model_config = ConfigDict(
        strict=True,
        extra="forbid",
        validate_assignment=True,
        validate_by_name=True,
        hide_input_in_errors=True,
        protected_namespaces=(),
        defer_build=True,
    )


class PriceBookSpec(_Model):
    currency: Literal["EUR", "GBP"] | None = None
    max_discount: Annotated[int, Field(le=50)] | None = Field(default=None, validation_alias="maxDiscount", serialization_alias="maxDiscount")
    "In per cent."


class PriceBook(_Model):
    api_version: Literal["shop.example/v1"] = Field(default="shop.example/v1", validation_alias="apiVersion", serialization_alias="apiVersion")
    kind: Literal["PriceBook"] = "PriceBook"
    metadata: V1ObjectMeta = Field(default_factory=V1ObjectMeta.model_construct)
    spec: PriceBookSpec = Field(default_factory=PriceBookSpec.model_construct)
