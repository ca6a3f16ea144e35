"""The steps of fixups.yaml: what each accepts, and the transform that it builds."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from manifest_fixups._errors import ConfigError
from manifest_fixups._model.loading import manifest_files
from manifest_fixups._model.manifest import Transform
from manifest_fixups.config._paths import confined
from manifest_fixups.transforms import add, checksums, filters, images, metadata, sync
from manifest_fixups.transforms._target import TargetLike
from manifest_fixups.transforms.patch import Patch


@dataclass(frozen=True)
class Context:
    folder: str  # of the configuration file
    root: str | None = None  # what no path may leave
    namespace: str | None = None
    files: list[str] = field(default_factory=list)  # gathers those that the steps read

    def paths(self, path: str) -> list[str]:
        """The file, or the manifests in the folder."""
        start = confined(os.path.join(self.folder, path), self.root)
        found = [confined(file, self.root) for file in manifest_files(start)]
        self.files.extend(found)
        return found

    def file(self, path: str) -> str:
        self.paths(path)
        return os.path.join(self.folder, path)


class Section(BaseModel):
    # Each model is built on first use, so that a run pays only for the steps that it has.
    model_config = ConfigDict(
        alias_generator=to_camel, extra="forbid", strict=True, frozen=True, defer_build=True
    )


class TargetFields(Section):
    """Globs, and Kubernetes selectors for labels and annotations. Every given field must hold."""

    group: str | None = None
    version: str | None = None
    kind: str | None = None
    name: str | None = None
    namespace: str | None = None
    labels: str | dict[str, str] | None = None
    annotations: str | dict[str, str] | None = None
    hook: str | None = Field(None, description="A Helm or Argo CD hook type, such as test.")
    release: str | None = Field(None, description="The helmfile release.")
    label_selector: str | None = Field(None, description="kustomize's name for labels.")
    annotation_selector: str | None = Field(None, description="kustomize's name for annotations.")


def _aim(target: TargetFields | Literal["all"], regular_expressions: bool = False) -> TargetLike:
    if target == "all":
        return "all"
    fields = target.model_dump(exclude_none=True)
    for theirs, ours in (("label_selector", "labels"), ("annotation_selector", "annotations")):
        if theirs in fields and ours in fields:
            raise ConfigError(f"give {ours} or {to_camel(theirs)}, not both")
        fields |= {ours: fields.pop(theirs)} if theirs in fields else {}
    for name in fields.keys() - {"labels", "annotations"} if regular_expressions else ():
        text = fields.pop(name)  # to kustomize, an empty field matches anything
        try:
            fields |= (
                {name: text if re.fullmatch(r"[\w-]+", text) else re.compile(text)} if text else {}
            )
        except re.error:
            raise ConfigError(
                f"the {name} of a kustomize target is no regular expression"
            ) from None
    return fields


class Step(Section):
    def build(self, context: Context) -> Transform:
        raise NotImplementedError


class AimedStep(Step):
    target: TargetFields | Literal["all"]
    optional: bool = Field(False, description="Whether the target may match nothing.")


class KustomizeOptions(Section):
    allow_name_change: bool = False
    allow_kind_change: bool = False


class PatchStep(Step):
    """A JSON patch or a strategic merge patch."""

    target: TargetFields | Literal["all"] | None = None
    optional: bool = False
    operations: list[dict[str, Any]] | None = Field(None, alias="json")
    merge: dict[str, Any] | None = None
    file: str | None = None
    create_parents: bool = False
    patch: str | None = Field(None, description="As in kustomize; the target has regexes.")
    path: str | None = Field(None, description="As in kustomize; the target has regexes.")
    options: KustomizeOptions | None = None

    def build(self, context: Context) -> Transform:
        if [self.operations, self.merge, self.file, self.patch, self.path].count(None) != 4:
            raise ConfigError("a patch needs exactly one of json, merge and file")
        pasted, file = self.patch is not None or self.path is not None, self.file or self.path
        return Patch(
            None if self.target is None else _aim(self.target, pasted),
            json=self.operations,
            merge=self.merge,
            text=self.patch,
            file=None if file is None else context.file(file),
            create_parents=self.create_parents,
            rename=bool(self.options and any(self.options.model_dump().values())),
            optional=self.optional,
        )


class ImageEntry(Section):
    name: str
    new_name: str | None = None
    new_tag: str | None = None
    digest: str | None = None


class ImagesStep(AimedStep):
    """Change images by name, and whole registries to a mirror."""

    target: TargetFields | Literal["all"] = "all"
    images: list[ImageEntry] = []
    registries: dict[str, str] = {}
    paths: dict[str, list[str]] = Field({}, description="By kind, further places with an image.")

    def build(self, context: Context) -> Transform:
        return images.Images(
            [images.Image(**entry.model_dump()) for entry in self.images],
            registries=self.registries,
            paths=self.paths,
            target=_aim(self.target),
            optional=self.optional,
        )


class LabelsStep(AimedStep):
    """Set and remove labels."""

    set: dict[str, str] = {}
    remove: list[str] = []
    pod_templates: bool = False

    def build(self, context: Context) -> Transform:
        return metadata.Labels(_aim(self.target), **self.model_dump(exclude={"target"}))


class AnnotationsStep(LabelsStep):
    """Set and remove annotations."""

    def build(self, context: Context) -> Transform:
        return metadata.Annotations(_aim(self.target), **self.model_dump(exclude={"target"}))


class DropStep(AimedStep):
    """Remove what matches."""

    def build(self, context: Context) -> Transform:
        return filters.Drop(_aim(self.target))


class KeepStep(AimedStep):
    """Remove everything but what matches."""

    def build(self, context: Context) -> Transform:
        return filters.Keep(_aim(self.target), optional=self.optional)


class AddStep(AimedStep):
    """Add the objects of files and folders."""

    target: TargetFields | Literal["all"] = "all"
    files: list[str]

    def build(self, context: Context) -> Transform:
        files = [file for path in self.files for file in context.paths(path)]
        return add.Add(
            *files, target=_aim(self.target), namespace=context.namespace, optional=self.optional
        )


class SyncOptionsStep(AimedStep):
    """Merge Argo CD sync options."""

    options: list[str]

    def build(self, context: Context) -> Transform:
        return sync.SyncOptions(_aim(self.target), self.options, optional=self.optional)


class SyncWaveStep(AimedStep):
    """Set the Argo CD sync wave."""

    wave: int

    def build(self, context: Context) -> Transform:
        return sync.SyncWave(_aim(self.target), self.wave, optional=self.optional)


class ChecksumsStep(AimedStep):
    """Roll workloads when their ConfigMaps or Secrets change."""

    target: TargetFields | Literal["all"] = "all"
    annotation: str = checksums.DEFAULT_ANNOTATION

    def build(self, context: Context) -> Transform:
        return checksums.Checksums(
            _aim(self.target), annotation=self.annotation, optional=self.optional
        )


STEPS: dict[str, type[Step]] = {
    "patch": PatchStep,
    "images": ImagesStep,
    "labels": LabelsStep,
    "annotations": AnnotationsStep,
    "drop": DropStep,
    "keep": KeepStep,
    "add": AddStep,
    "syncOptions": SyncOptionsStep,
    "syncWave": SyncWaveStep,
    "checksums": ChecksumsStep,
}
