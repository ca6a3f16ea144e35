"""Runs transforms in turn, and turns whatever goes wrong into an error that names the step."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Generic, Protocol, TypeVar

from manifest_fixups._errors import FixupError, TransformError
from manifest_fixups._model.changes import Journal, changes_of
from manifest_fixups._model.resource import Resource


class _Journaled(Protocol):
    """What the runner needs of a Manifest, which imports this module."""

    _journal: Journal

    def __iter__(self) -> Iterator[Resource]: ...


Objects = TypeVar("Objects", bound=_Journaled)


class Compound(ABC, Generic[Objects]):
    """A transform that is made of steps, each of which messages and `explain` name by itself.

    What its steps have to tell each other lives in `steps`, so nothing stays on the manifest.
    """

    @abstractmethod
    def steps(self, manifest: Objects) -> Iterator[Callable[[Objects], None]]:
        """Yield the steps. Each is run before the next one is asked for."""

    def __call__(self, manifest: Objects) -> None:
        run_in_place(manifest, self.steps(manifest), explain=False)


class Named(Generic[Objects]):
    """A transform under the name that messages should give it."""

    def __init__(self, name: str, transform: Callable[[Objects], None]) -> None:
        self.__name__ = name
        self.transform = transform

    def __call__(self, manifest: Objects) -> None:
        return self.transform(manifest)

    def __repr__(self) -> str:
        return f"<{self.__name__}>"


def journal_of(manifest: _Journaled) -> Journal:
    return manifest._journal


def name_of_step(transform: object) -> str:
    return getattr(transform, "__name__", type(transform).__name__)


def run_in_place(
    manifest: Objects, transforms: Iterable[Callable[[Objects], None]], explain: bool
) -> None:
    journal = manifest._journal
    for transform in transforms:
        if isinstance(transform, Compound):
            run_in_place(manifest, transform.steps(manifest), explain)
            continue
        name = name_of_step(transform)
        before = [resource.copy() for resource in manifest] if explain else []
        notes: dict[int, list[str]] = {}
        journal.running, journal.notes = name, notes if explain else None
        try:
            _run(transform, name, manifest)
        finally:
            journal.running = journal.notes = None
        if explain:
            journal.changes += changes_of(name, before, list(manifest), notes)
            journal.explained.append(name)


def _run(transform: Callable[[Objects], object], name: str, manifest: Objects) -> None:
    if isinstance(transform, type) or not callable(transform):
        problem = "is no transform; pass a function, or an instance such as DefinitionsFirst()"
        raise TransformError(problem, transform=name)
    manifest._journal.at_hand = None
    try:
        returned = transform(manifest)
    except FixupError as error:
        error.transform = error.transform or name
        raise
    except Exception as error:
        from manifest_fixups._blame import describe_exception

        failure = TransformError(describe_exception(error), transform=name)
        at_hand: Resource | None = manifest._journal.at_hand
        raise (at_hand._locate(failure) if at_hand else failure) from error
    if returned is not None:
        problem = f"returned a {type(returned).__name__}; change the manifest and return None"
        raise TransformError(problem, transform=name)


def pair_up(
    before: Iterable[Resource], after: Iterable[Resource]
) -> list[tuple[Resource | None, Resource | None]]:
    """Pair each object before a run with itself afterwards. An absent side is None."""
    originals = {resource.key: resource for resource in before}
    stayed_or_came = [(originals.pop(resource.key, None), resource) for resource in after]
    return [*stayed_or_came, *((gone, None) for gone in originals.values())]
