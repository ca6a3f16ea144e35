"""The objects that a step is aimed at."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, Literal, TypeAlias

from manifest_fixups._data import JsonValue
from manifest_fixups._errors import ConfigError, SelectionError
from manifest_fixups._model.manifest import Manifest, as_manifest
from manifest_fixups._model.misses import cannot_be_misspelt, first_typo, nothing_matches
from manifest_fixups._model.resource import Resource
from manifest_fixups._model.selector import FIELD_NAMES, Selector, matches_everything
from manifest_fixups.options import suggestion

Predicate: TypeAlias = Callable[[Resource], bool]
# The annotation of an option that a step makes a Target of by itself.
TargetLike: TypeAlias = Annotated[Predicate | Mapping[str, JsonValue] | Literal["all"], "a target"]
_IF_EXPECTED = "set optional: true if that is expected"


class Target:
    """The objects that a step is aimed at. As an option's annotation, it is read from fixups.yaml.

    `where` is a Selector, a Selector's fields as a mapping, any predicate, another Target, or
    "all". What `exclude` matches is left out. A target that is not `optional` has to match
    something, unless it is "all".
    """

    def __init__(
        self, where: TargetLike | None, *, exclude: TargetLike | None = None, optional: bool = False
    ) -> None:
        inner = where if isinstance(where, Target) else None
        self._where: Predicate = inner._where if inner else _predicate(where)
        self._may_miss: bool = optional or where == "all" or bool(inner and inner._may_miss)
        self._is_optional: bool = optional or bool(inner and inner._is_optional)
        self._excluded: list[Predicate] = [*inner._excluded] if inner else []
        if exclude is not None:
            self._excluded.append(_predicate(exclude))

    def __call__(self, resource: Resource) -> bool:
        """Say whether `resource` is one of the target's objects."""
        return self._where(resource) and not self._excludes(resource)

    def find(self, manifest: Manifest | list[Resource]) -> list[Resource]:
        """Return the target's objects in `manifest`. Raises SelectionError if there are none."""
        matched = (
            manifest.select(self._where)
            if isinstance(manifest, Manifest)
            else list(filter(self._where, manifest))
        )
        found = [resource for resource in matched if not self._excludes(resource)]
        if not self._is_optional:
            self._look_for_typos(manifest, bool(matched))
        if found or self._may_miss:
            return found
        if matched:
            problem = "exclude leaves nothing of the target"
        elif isinstance(self._where, Selector):
            problem = nothing_matches(self._where, as_manifest(manifest))
        else:
            problem = "nothing matches the target"
        raise SelectionError(f"{problem}; {_IF_EXPECTED}")

    def __repr__(self) -> str:
        exclusions = "".join(f", exclude={excluded!r}" for excluded in self._excluded)
        return f"Target({self._where!r}{exclusions})"

    def _look_for_typos(self, manifest: Manifest | list[Resource], has_matched: bool) -> None:
        if has_matched:
            refuse_typo(self._where, manifest, is_a_miss=False)
        for excluded in self._excluded:
            report_miss("exclude", excluded, manifest)

    def _excludes(self, resource: Resource) -> bool:
        return any(excluded(resource) for excluded in self._excluded)

    @classmethod
    def __get_pydantic_core_schema__(cls, _: object, handler: Any) -> Any:
        """Let pydantic read a Target wherever it is an annotation, in a list or a model too."""
        from pydantic import AfterValidator

        from manifest_fixups._model.target_fields import ReadAsMapping

        make = AfterValidator(lambda where: Target(where))
        return handler.generate_schema(Annotated[ReadAsMapping, make])


def report_miss(what: str, where: Predicate, manifest: Manifest | list[Resource]) -> None:
    """Fail if a selector that may match nothing is misspelt, and warn if it may be."""
    resources = manifest if isinstance(manifest, list) else list(manifest)
    is_a_miss = not any(map(where, resources))
    refuse_typo(where, resources, is_a_miss)
    if not (is_a_miss and isinstance(where, Selector) and isinstance(manifest, Manifest)):
        return
    if not cannot_be_misspelt(where, resources):
        manifest.warn(f"in {what}, {nothing_matches(where, resources)}; {_IF_EXPECTED}")


def refuse_typo(where: Predicate, resources: Iterable[Resource], is_a_miss: bool) -> None:
    if isinstance(where, Selector) and (typo := first_typo(where, resources, is_a_miss)):
        raise SelectionError(f"{typo} If not, set optional: true")


def _predicate(where: object) -> Predicate:
    if where == "all":
        return Selector()
    if isinstance(where, Mapping):
        if unknown := where.keys() - FIELD_NAMES:
            name = min(unknown)
            raise ConfigError(f"a target has no {name!r}; {suggestion(name, FIELD_NAMES)}")
        where = Selector(**where)
    if not callable(where) or (isinstance(where, Selector) and matches_everything(where)):
        raise ConfigError('a target is needed, such as {kind: Deployment}; "all" is everything')
    return where
