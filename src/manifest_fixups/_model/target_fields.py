"""A target as fixups.yaml spells it, for pydantic to validate."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from manifest_fixups._data import JsonObject
from manifest_fixups._errors import ConfigError

_Globs = str | list[str] | None
_Labels = str | dict[str, str] | list[str | dict[str, str]] | None


class TargetFields(BaseModel):
    """Globs, and Kubernetes selectors for labels and annotations. Every given field must hold."""

    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", strict=True)

    group: _Globs = None
    version: _Globs = None
    kind: _Globs = None
    name: _Globs = None
    namespace: _Globs = None
    labels: _Labels = None
    annotations: _Labels = None
    hook: _Globs = Field(None, description="A Helm or Argo CD hook type, such as test.")
    release: _Globs = Field(None, description="The helmfile release.")
    source: _Globs = Field(None, description="The Helm template, such as app/templates/web.yaml.")
    label_selector: str | None = Field(None, description="kustomize's name for labels.")
    annotation_selector: str | None = Field(None, description="kustomize's name for annotations.")


def _as_mapping(target: TargetFields | Literal["all"]) -> JsonObject | Literal["all"]:
    if target == "all":
        return "all"
    fields = target.model_dump(exclude_none=True)
    for theirs, ours in (("label_selector", "labels"), ("annotation_selector", "annotations")):
        if theirs in fields and ours in fields:
            raise ConfigError(f"give {ours} or {to_camel(theirs)}, not both")
        if theirs in fields:
            fields[ours] = fields.pop(theirs)
    return fields


ReadAsMapping = Annotated[TargetFields | Literal["all"], AfterValidator(_as_mapping)]
