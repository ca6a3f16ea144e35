"""Finds a step by its name, and derives what users may write from its signature.

A configuration can only name a step that is built in or that an installed package registers. It
can never name code to import.
"""

from __future__ import annotations

import inspect
import operator
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial, reduce
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo, create_model
from pydantic.alias_generators import to_camel

import manifest_fixups as mf
from manifest_fixups._blame import describe_exception
from manifest_fixups._errors import ConfigError, FixupError
from manifest_fixups._model import Transform
from manifest_fixups._model.files import confined, manifest_files
from manifest_fixups._model.target import Target, TargetLike
from manifest_fixups._model.target_fields import ReadAsMapping
from manifest_fixups.options import FilePath, RunNamespace, suggestion
from manifest_fixups.transforms._moving.mentions import Mentions, RunMentions

# A field may end in "_", so that an option such as `json` does not hide a model's own method.
KEYS = ConfigDict(
    alias_generator=lambda name: to_camel(name.rstrip("_")), validate_by_name=True, extra="forbid"
)
Result = TypeVar("Result")

ENTRY_POINTS = "manifest_fixups.transforms"
_CLASSES = (
    *("Add", "Annotations", "Checksums", "Drop", "Images", "Keep", "Labels", "Patch", "Pods"),
    *("Rename", "SyncOptions", "SyncWave"),
)
BUILT_IN_STEPS = {name[0].lower() + name[1:]: name for name in _CLASSES}
_FROM_THE_RUN = (RunNamespace, RunMentions)
# Every step with a target takes these. Where its signature lacks one, it goes into the Target.
_TARGET_OPTIONS: dict[str, Any] = {
    "exclude": (ReadAsMapping | None, None),
    "optional": (bool, False),
}


@dataclass(frozen=True)
class FileContext:
    """What the options of one configuration file are read against."""

    folder: str
    root: str | None = None  # No path may lead out of this folder.
    namespace: str | None = None
    files: list[str] = field(default_factory=list)  # This gathers the files that options name.
    # Under a helmfile, this gives the names of its releases, even of those that are not rendered.
    mentions: Mentions | None = None

    def resolve(self, path: str) -> str:
        """Return a path of fixups.yaml from the current folder, or fail if it leaves the root."""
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
    return any(member in (Target, TargetLike) for member in (annotation, *get_args(annotation)))


def _resolve(path: str, info: ValidationInfo) -> str:
    assert isinstance(info.context, FileContext)
    return info.context.resolve(path)


@dataclass(frozen=True)
class Step:
    """The model of a step's options, and what makes the transform from them."""

    options: type[BaseModel]
    make: Callable[[BaseModel, FileContext], Transform]


def find_step(name: str) -> Step:
    if name in BUILT_IN_STEPS:
        return _step_of(name, getattr(mf, BUILT_IN_STEPS[name]))
    from importlib.metadata import entry_points

    installed = entry_points(group=ENTRY_POINTS)
    found = {point.value: point for point in installed if point.name == name}
    if not found:
        names = [*BUILT_IN_STEPS, *installed.names]
        raise ConfigError(f"unknown transform {name!r}; {suggestion(name, names)}")
    if len(found) > 1:
        raise ConfigError(f"several packages register {name!r}: {', '.join(sorted(found))}")
    registered = _guarded(name, found.popitem()[1].load)
    return _guarded(name, lambda: _step_of.__wrapped__(name, registered))


@cache
def _step_of(name: str, registered: Any) -> Step:
    if isinstance(registered, type) and issubclass(registered, BaseModel):
        return Step(registered, _as_it_is)
    parameters = dict(inspect.signature(registered, eval_str=True).parameters)
    takes_manifest = parameters.pop("manifest", None) is not None
    offered = {
        _field_name(parameter.name): parameter
        for parameter in parameters.values()
        if parameter.kind != parameter.VAR_KEYWORD and parameter.annotation not in _FROM_THE_RUN
    }
    has_target = "target" in offered and is_target(offered["target"].annotation)
    folded = {k: v for k, v in _TARGET_OPTIONS.items() if has_target and k not in parameters}
    fields: dict[str, Any] = {
        field: _field(parameter) for field, parameter in offered.items()
    } | folded

    def make(options: BaseModel, context: FileContext) -> Transform:
        values = {parameter.name: getattr(options, field) for field, parameter in offered.items()}
        for parameter in parameters.values():
            if parameter.annotation in _FROM_THE_RUN:
                is_namespace = parameter.annotation == RunNamespace
                values[parameter.name] = context.namespace if is_namespace else context.mentions
        if has_target and values["target"] is not None:
            annotation = offered["target"].annotation
            given = {key: getattr(options, key) for key in folded if getattr(options, key)}
            if given or Target in (annotation, *get_args(annotation)):
                values["target"] = Target(values["target"], **given)
        listed = [values.pop(n) for n, p in parameters.items() if p.kind == p.VAR_POSITIONAL]
        bound = partial(registered, *(item for items in listed for item in items), **values)
        return bound if takes_manifest else _guarded(name, bound)

    summary = (inspect.getdoc(registered) or "").partition("\n")[0]
    return Step(create_model(name, __config__=KEYS, __doc__=summary, **fields), make)


def _as_it_is(options: Any, _: FileContext) -> Transform:
    """Return a step's model as its transform, for a model that is callable itself."""
    transform: Transform = options
    return transform


def _field_name(option: str) -> str:
    return f"{option}_" if hasattr(BaseModel, option) else option


def _field(parameter: inspect.Parameter) -> tuple[Any, Any]:
    annotation = Any if parameter.annotation is parameter.empty else parameter.annotation
    if parameter.kind == parameter.VAR_POSITIONAL:
        return written_as(list.__class_getitem__(annotation)), []
    is_required = parameter.default is parameter.empty
    return written_as(annotation), ... if is_required else parameter.default


def _guarded(name: str, action: Callable[[], Result]) -> Result:
    """Run what may be another package's code, whose exceptions could quote a secret."""
    try:
        return action()
    except FixupError:
        raise
    except Exception as error:
        raise ConfigError(f"the transform {name!r} {describe_exception(error)}") from error
