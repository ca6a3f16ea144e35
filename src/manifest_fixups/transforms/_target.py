"""The objects that a step is aimed at."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Literal

from manifest_fixups._errors import ConfigError, SelectionError, suggestion
from manifest_fixups._model.manifest import Manifest
from manifest_fixups._model.resource import Resource
from manifest_fixups._model.selector import Selector, nothing_matches

TargetLike = Callable[[Resource], bool] | Mapping[str, Any] | Literal["all"]


class Target:
    """From a Selector, its fields as a mapping, a predicate, or "all"."""

    def __init__(self, target: TargetLike | None, optional: bool = False) -> None:
        if isinstance(target, Mapping):
            for name in target.keys() - Selector._fields.keys():
                raise ConfigError(f"a target has no {name!r}; {suggestion(name, Selector._fields)}")
            target = Selector(**target)
        if not (callable(target) or target == "all") or _says_nothing(target):
            raise ConfigError('a target is needed, such as {kind: Deployment}; "all" is everything')
        self._where = target if callable(target) else Selector()
        self._may_miss = optional or target == "all"

    def find(self, manifest: Manifest) -> list[Resource]:
        found = manifest.select(self._where)
        if found or self._may_miss:
            return found
        problem = "nothing matches the target"
        if isinstance(self._where, Selector):
            problem = nothing_matches(self._where, manifest)
        raise SelectionError(f"{problem}; set optional: true if that is expected")


def _says_nothing(target: object) -> bool:
    if not isinstance(target, Selector):
        return False
    selectors = (target.labels, target.annotations)
    blank = not any(each.strip() if isinstance(each, str) else each for each in selectors)
    return blank and target.replace(labels=None, annotations=None) == Selector()
