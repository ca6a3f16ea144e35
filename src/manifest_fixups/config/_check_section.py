"""The section `check` of fixups.yaml. Each key stands for the flag of its name."""

from typing import Literal

from pydantic import BaseModel, Field

from manifest_fixups.config._written import KEYS, written_as
from manifest_fixups.options import FilePath

_Path = written_as(FilePath)


class Accepted(BaseModel):
    """Findings that are known and accepted."""

    model_config = KEYS

    rule: str = Field(description="The rule's name, or a glob.")
    object: str = Field(description="Kind/name, with globs.")
    reason: str = Field(min_length=1, description="Why it is accepted.")


class CheckSection(BaseModel):
    """What `check` and `review` are told of the cluster, and the findings that they leave out."""

    model_config = KEYS

    kube_version: str | None = Field(None, description='Such as "1.34", in quotes.')
    crds: list[_Path] = Field([], description="Files or folders of CRDs or JSON Schemas.")  # type: ignore[valid-type]
    policies: list[_Path] = Field([], description="Files or folders of admission policies.")  # type: ignore[valid-type]
    pod_security: Literal["privileged", "baseline", "restricted"] | None = None
    disable: list[str] = Field([], description="Rules to switch off.")
    deny: list[str] = Field([], description="Rules whose findings are errors.")
    ignore: list[Accepted] = Field([], description="Findings to leave out.")

    def as_flags(self) -> dict[str, object]:
        given = self.model_dump(exclude_unset=True, exclude_none=True)
        return given | {"ignore": [f"{each.rule}:{each.object}" for each in self.ignore]}
