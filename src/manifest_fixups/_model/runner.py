"""Runs transforms in turn, and turns whatever goes wrong into an error that names the step."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from manifest_fixups._errors import FixupError, TransformError, describe_exception

if TYPE_CHECKING:
    from manifest_fixups._model.manifest import Manifest, Transform


class Compound(ABC):
    """A transform that is made of steps, each of which messages and `explain` name by itself.

    What its steps have to tell each other lives in `steps`, so nothing stays on the manifest.
    """

    @abstractmethod
    def steps(self, manifest: Manifest) -> Iterator[Transform]:
        """Each step is run before the next one is asked for."""

    def __call__(self, manifest: Manifest) -> None:
        run_in_place(manifest, self.steps(manifest), explain=False)


class Named:
    """A transform under the name that messages should give it."""

    def __init__(self, name: str, transform: Transform) -> None:
        self.__name__ = name
        self.transform = transform

    def __call__(self, manifest: Manifest) -> None:
        return self.transform(manifest)

    def __repr__(self) -> str:
        return f"<{self.__name__}>"


def run_in_place(manifest: Manifest, transforms: Iterable[Transform], explain: bool) -> None:
    for transform in transforms:
        if isinstance(transform, Compound):
            run_in_place(manifest, transform.steps(manifest), explain)
            continue
        name = getattr(transform, "__name__", type(transform).__name__)
        before = [(resource, resource.copy()) for resource in manifest] if explain else []
        notes: dict[int, list[str]] = {}
        manifest._running, manifest._notes = name, notes if explain else None
        try:
            _run(transform, name, manifest)
        finally:
            manifest._running = manifest._notes = None
        if explain:
            from manifest_fixups._model.changes import changes_of

            manifest._changes += changes_of(name, before, list(manifest), notes)
            manifest._steps_run.append(name)


def _run(transform: Callable[[Manifest], object], name: str, manifest: Manifest) -> None:
    if isinstance(transform, type) or not callable(transform):
        problem = "is no transform; pass a function, or an instance such as DefinitionsFirst()"
        raise TransformError(problem, transform=name)
    try:
        returned = transform(manifest)
    except FixupError as error:
        error.transform = error.transform or name
        raise
    except Exception as error:
        raise TransformError(describe_exception(error), transform=name) from error
    if returned is not None:
        problem = f"returned a {type(returned).__name__}; change the manifest and return None"
        raise TransformError(problem, transform=name)
