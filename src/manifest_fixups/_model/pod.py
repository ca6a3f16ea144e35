"""The pod of a workload, as the kubernetes client's V1PodSpec."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from manifest_fixups._data import JsonObject, JsonPath, copy, dig
from manifest_fixups._errors import FixupError
from manifest_fixups._model.resource import Resource

if TYPE_CHECKING:
    from kubernetes.client import V1PodSpec
else:
    V1PodSpec = Any  # The client takes most of a second to import, and the hints must resolve.


@dataclass(frozen=True)
class Pod:
    """The pod spec at a `path` of a `resource`. See `Manifest.pods`."""

    resource: Resource
    path: JsonPath

    def typed(self) -> V1PodSpec:
        """Return a copy of the pod spec. To change it, use `edit`."""
        return self._model(self.resource.read())

    @contextmanager
    def edit(self) -> Iterator[V1PodSpec]:
        """Edit the pod spec in a `with` block, by the rules of `Resource.edit` with a model."""
        from manifest_fixups._model.typed.error_paths import refuse_without_values
        from manifest_fixups._model.typed.write_back import refuse_new_faults, written_back

        with self.resource.edit() as body:
            before, model = copy(body), self._model(body)
            try:
                try:
                    yield model
                except Exception as error:
                    refuse_without_values(error)
                    raise
                spec = written_back(model)
                if spec.get("containers") == [] and not dig(body, (*self.path, "containers")):
                    del spec["containers"]
                dig(body, self.path[:-1])[self.path[-1]] = spec
                refuse_new_faults(before, body, self.resource._definition)
            except FixupError as error:
                raise self.resource._locate(error) from None

    def _model(self, body: JsonObject) -> V1PodSpec:
        from kubernetes.client import V1PodSpec

        from manifest_fixups._model.typed.loading import load_model

        # An operator may add all the containers itself, and the model needs that list.
        spec = dig(body, self.path)
        try:
            return load_model(V1PodSpec, spec | {"containers": spec.get("containers") or []})
        except FixupError as error:
            raise self.resource._locate(error) from None
