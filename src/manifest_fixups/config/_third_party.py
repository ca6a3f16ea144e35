"""Transforms that installed packages register. A configuration names one, and never any code."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from importlib.metadata import entry_points
from typing import Any

from pydantic import BaseModel, ConfigDict, create_model
from pydantic.alias_generators import to_camel

from manifest_fixups._errors import ConfigError, FixupError, suggestion
from manifest_fixups._model.manifest import Transform, describe_exception
from manifest_fixups.config._steps import STEPS

GROUP = "manifest_fixups.transforms"
_OPTIONS = ConfigDict(alias_generator=to_camel, validate_by_name=True, extra="forbid")


def find(name: str) -> tuple[type[BaseModel], Callable[[Any], Transform]]:
    """The model of its options, and what makes the transform from them."""
    installed = entry_points(group=GROUP)
    found = {point.value: point for point in installed if point.name == name}
    if not found:
        raise ConfigError(
            f"unknown transform {name!r}; {suggestion(name, [*STEPS, *installed.names])}"
        )
    if len(found) > 1:
        raise ConfigError(f"several packages register {name!r}: {', '.join(sorted(found))}")
    registered = _guarded(name, found.popitem()[1].load)
    if isinstance(registered, type) and issubclass(registered, BaseModel):
        return registered, lambda options: options
    parameters = _guarded(
        name, lambda: dict(inspect.signature(registered, eval_str=True).parameters)
    )
    takes_manifest = parameters.pop("manifest", None) is not None
    fields: dict[str, Any] = {
        p.name: (
            Any if p.annotation is p.empty else p.annotation,
            ... if p.default is p.empty else p.default,
        )
        for p in parameters.values()
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    }

    def make(options: BaseModel) -> Transform:
        bound = partial(registered, **dict(options))
        return bound if takes_manifest else _guarded(name, bound)

    return _guarded(name, lambda: create_model(name, __config__=_OPTIONS, **fields)), make


def _guarded(name: str, action: Callable[[], Any]) -> Any:
    try:
        return action()
    except FixupError:
        raise
    except Exception as error:
        raise ConfigError(f"the transform {name!r} {describe_exception(error)}") from error
