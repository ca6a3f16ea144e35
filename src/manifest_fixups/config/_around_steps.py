"""Runs the steps of fixups.yaml so that each of them sees namespaces."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from manifest_fixups._data import JsonObject
from manifest_fixups._model import Compound, Manifest, Named, Resource, Transform, journal_of
from manifest_fixups.transforms import (
    Checksums,
    InjectNamespace,
    MapNamespaces,
    Moves,
    finish_placing,
    looks_created,
    map_objects,
    place_objects,
    refuse_rivals,
    warn_of_unused,
)


class AimedAtNamespaces(Named[Manifest]):
    """A step whose target names the kind Namespace. It alone sees those that will be created."""


class NamespaceSteps(NamedTuple):
    inject: InjectNamespace | None
    map: MapNamespaces | None
    create: Transform | None


class AroundSteps(Compound[Manifest]):
    """Objects get their namespaces before the first step, and again after one that adds any.

    The warnings wait for the end, because a step may remove the object that one is about.
    """

    def __init__(self, namespaces: NamespaceSteps, transforms: Sequence[Transform]) -> None:
        self.namespaces, self.transforms = namespaces, transforms

    def steps(self, manifest: Manifest) -> Iterator[Transform]:
        run, placed_after = _Run(self.namespaces), None
        for transform in self.transforms:
            if journal_of(manifest).additions != placed_after:
                yield from run.placing()
                placed_after = journal_of(manifest).additions
            if self.namespaces.create and isinstance(transform, AimedAtNamespaces):
                yield Named("CreateNamespaces", run.create)
                yield transform
                run.set_created_aside(manifest)
            elif self.namespaces.create and any(
                map(looks_created, manifest.select(kind="Namespace"))
            ):
                yield Named(
                    getattr(transform, "__name__", type(transform).__name__),
                    partial(_past_created, transform),
                )
            else:
                yield transform
        yield from run.placing()
        if self.namespaces.inject or self.namespaces.map:
            yield Named(
                "InjectNamespace" if self.namespaces.inject else "MapNamespaces", run.finish
            )
        yield refuse_rivals
        for step in self.transforms[:-1]:
            if isinstance(step, Named) and isinstance(step.transform, Checksums):
                yield Named(step.__name__, step.transform._refresh)
        if self.namespaces.create:
            yield Named("CreateNamespaces", run.create)


def _past_created(transform: Transform, manifest: Manifest) -> None:
    """A step sees the Namespaces that an earlier run created no more than those of this run."""
    created = [(index, each) for index, each in enumerate(manifest) if looks_created(each)]
    manifest.remove(*(each for _, each in created))
    transform(manifest)
    for index, each in created:
        manifest.add(each, index=index)


class _Run:
    """What one run remembers from step to step."""

    def __init__(self, steps: NamespaceSteps) -> None:
        self._steps = steps
        self._injected, self._mapped = Moves(), Moves()
        self._homeless: list[Resource] = []
        self._in_use: set[str] = set()
        self._created: dict[str, Resource] = {}
        self._set_aside: dict[str, JsonObject] = {}

    def placing(self) -> Iterator[Transform]:
        inject, mapping, _ = self._steps

        def place(manifest: Manifest) -> None:
            self._homeless = place_objects(inject, manifest, self._injected) if inject else []

        def move(manifest: Manifest) -> None:
            self._in_use |= map_objects(mapping, manifest, self._mapped) if mapping else set()

        if inject:
            yield Named("InjectNamespace", place)
        if mapping:
            yield Named("MapNamespaces", move)

    def finish(self, manifest: Manifest) -> None:
        if self._steps.map:
            warn_of_unused(self._steps.map, manifest, self._in_use)
        if self._steps.inject:
            finish_placing(self._steps.inject, manifest, self._injected, self._homeless)

    def create(self, manifest: Manifest) -> None:
        assert self._steps.create
        declared = {resource.key for resource in manifest}
        self._steps.create(manifest)
        self._created = {r.name: r for r in manifest if r.key not in declared}
        for name in self._created.keys() & self._set_aside.keys():
            with self._created[name].edit() as body:
                body.clear()
                body.update(self._set_aside[name])

    def set_created_aside(self, manifest: Manifest) -> None:
        """A later step may leave one of them without objects, and then it is not needed."""
        self._set_aside |= {name: resource.read() for name, resource in self._created.items()}
        created = {resource.key for resource in self._created.values()}
        manifest.remove(*(resource for resource in manifest if resource.key in created))
