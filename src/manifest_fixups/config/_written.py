"""From the annotation of an option to the type of what users write for it in YAML."""

from __future__ import annotations

import operator
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import AfterValidator, ConfigDict, ValidationInfo
from pydantic.alias_generators import to_camel

from manifest_fixups._model import Target, TargetLike
from manifest_fixups._model.files import confined, manifest_files
from manifest_fixups._model.target_fields import ReadAsMapping
from manifest_fixups.options import FilePath
from manifest_fixups.transforms._moving.mentions import Mentions

# A field may end in "_", so that an option such as `json` does not hide a model's own method.
KEYS = ConfigDict(
    alias_generator=lambda name: to_camel(name.rstrip("_")), validate_by_name=True, extra="forbid"
)


@dataclass(frozen=True)
class FileContext:
    """What the options of one configuration file are read against."""

    folder: str
    root: str | None = None  # No path may lead out of this folder.
    namespace: str | None = None
    files: list[str] = field(default_factory=list)  # This gathers the files that options name.
    # Under a helmfile, this gives the names of its releases, even of those that are not rendered.
    all_releases: Callable[[], set[str]] | None = None
    mentions: Mentions | None = None

    def resolve(self, path: str) -> str:
        """The path from the current folder. Raises ConfigError if it leaves the root."""
        start = confined(os.path.join(self.folder, path), self.root)
        self.files.extend(confined(file, self.root) for file in manifest_files(start))
        return start


def written_as(annotation: Any) -> Any:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation == TargetLike:
        return ReadAsMapping
    if annotation == FilePath:
        return Annotated[str, AfterValidator(_resolve)]
    if origin in (Union, UnionType):
        return reduce(operator.or_, map(written_as, arguments))
    if origin in (Iterable, Collection, Sequence, list) and arguments:
        return list.__class_getitem__(written_as(arguments[0]))
    if origin in (Mapping, dict) and arguments:
        return dict.__class_getitem__((arguments[0], written_as(arguments[1])))
    return annotation


def is_target(annotation: Any) -> bool:
    return any(each in (Target, TargetLike) for each in (annotation, *get_args(annotation)))


def _resolve(path: str, info: ValidationInfo) -> str:
    assert isinstance(info.context, FileContext)
    return info.context.resolve(path)
