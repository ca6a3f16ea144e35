"""What the rules need to know of the stream as a whole."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from manifest_fixups._kube import known
from manifest_fixups._model.manifest import Manifest
from manifest_fixups._model.resource import Resource
from manifest_fixups._model.scopes import Scope, kind_defined_by

Problems = Iterator[tuple[Resource, str]]


@dataclass(frozen=True)
class Survey:
    manifest: Manifest
    scopes: dict[tuple[str, str], Scope]
    default_namespace: str | None
    kube_minor: int | None

    def namespace_of(self, resource: Resource) -> str | None:
        """Where it would end up."""
        if self.scopes[resource.group_kind].cluster:
            return None
        return resource.namespace or self.default_namespace

    @cached_property
    def definitions(self) -> dict[tuple[str, str], Resource]:
        """The first CRD of each kind."""
        crds = self.manifest.select(group=known.CRD[0], kind=known.CRD[1])
        return {kind: crd for crd in reversed(crds) if (kind := kind_defined_by(crd))}

    @cached_property
    def namespaces(self) -> dict[str, Resource]:
        return {r.name: r for r in reversed(self.manifest.select(group="", kind="Namespace"))}


@dataclass(frozen=True)
class Rule:
    find: Callable[[Survey], Problems]
    severity: str
    remedy: str
