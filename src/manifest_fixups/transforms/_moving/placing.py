"""Gives objects their namespaces around other steps, so that each of those sees them."""

from collections.abc import Iterator
from functools import partial

from manifest_fixups import kube
from manifest_fixups._data import JsonObject
from manifest_fixups._model import Manifest, Resource, Transform
from manifest_fixups._model.runner import Named, journal_of, name_of_step
from manifest_fixups.transforms._moving.create_namespaces import CreateNamespaces, looks_created
from manifest_fixups.transforms._moving.inject_namespace import Injection, InjectNamespace
from manifest_fixups.transforms._moving.map_namespaces import MapNamespaces, Migration
from manifest_fixups.transforms._moving.twins import refuse_rivals


class Placing:
    """One run of the three namespace steps. Each method yields the steps that are due.

    Objects are placed before the first step, and again after one that adds any. The warnings wait
    for the end, because a step may remove the object that one is about.
    """

    def __init__(
        self,
        inject: InjectNamespace | None,
        mapping: MapNamespaces | None,
        create: CreateNamespaces | None,
        applier: kube.Applier,
    ) -> None:
        self._runs: dict[str, Injection | Migration] = {}
        if inject:
            self._runs["InjectNamespace"] = Injection(inject)
        if mapping:
            self._runs["MapNamespaces"] = Migration(mapping)
        self._create, self._applier = create, applier
        self._additions: int | None = None
        self._created: list[Resource] = []
        self._set_aside: dict[str, JsonObject] = {}

    def around(
        self, manifest: Manifest, step: Transform, is_aimed_at_namespaces: bool
    ) -> Iterator[Transform]:
        """Yield a step with the placing of namespaces that it needs before and after it.

        Only a step that is aimed at Namespaces sees those that are created.
        """
        if journal_of(manifest).additions != self._additions:
            yield from (Named(name, run.place) for name, run in self._runs.items())
            self._additions = journal_of(manifest).additions
        if self._create and is_aimed_at_namespaces:
            yield from self.create()
            yield step
            self._set_created_aside(manifest)
        elif self._create and any(map(looks_created, manifest.select(kind="Namespace"))):
            yield Named(name_of_step(step), partial(_past_created, step))
        else:
            yield step

    def finish(self) -> Iterator[Transform]:
        yield from (Named(name, run.place) for name, run in self._runs.items())
        yield from (Named(name, run.finish) for name, run in reversed(self._runs.items()))
        yield Named("refuse_rivals", partial(refuse_rivals, applier=self._applier))

    def create(self) -> Iterator[Transform]:
        if self._create:
            yield Named("CreateNamespaces", partial(self._create_with, self._create))

    def _create_with(self, create: CreateNamespaces, manifest: Manifest) -> None:
        declared = {resource.key for resource in manifest}
        create(manifest)
        self._created = [resource for resource in manifest if resource.key not in declared]
        for namespace in self._created:
            if namespace.name in self._set_aside:
                with namespace.edit() as body:
                    body.clear()
                    body.update(self._set_aside[namespace.name])

    def _set_created_aside(self, manifest: Manifest) -> None:
        """Take the created Namespaces out for now, since a later step may leave one unneeded."""
        self._set_aside |= {
            resource.original_identity.name: resource.read() for resource in self._created
        }
        created = {resource.key for resource in self._created}
        manifest.remove(*(resource for resource in manifest if resource.key in created))


def _past_created(step: Transform, manifest: Manifest) -> None:
    """Run a step while the Namespaces that an earlier run created are hidden from it."""
    created = [
        (index, resource) for index, resource in enumerate(manifest) if looks_created(resource)
    ]
    manifest.remove(*(resource for _, resource in created))
    step(manifest)
    for index, obj in created:
        manifest.add(obj, index=index)
