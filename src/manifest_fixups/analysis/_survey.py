"""What the rules of `check` need to know of the stream as a whole."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from manifest_fixups._model.manifest import Manifest
from manifest_fixups._model.resource import Resource
from manifest_fixups._model.scopes import Scope
from manifest_fixups.analysis._definitions import definitions
from manifest_fixups.kube import Kind


@dataclass(frozen=True)
class Survey:
    """What a rule looks at: the `manifest`, and the `scopes` of its kinds.

    `default_namespace` is the one that the sync supplies. `kube_minor` is 34 for Kubernetes 1.34.
    """

    manifest: Manifest
    scopes: Mapping[Kind, Scope]
    default_namespace: str | None = None
    kube_minor: int | None = None

    def namespace_of(self, resource: Resource) -> str | None:
        """The namespace in which `resource` would end up, if any."""
        if self.scopes[resource.group_kind].cluster:
            return None
        return resource.namespace or self.default_namespace

    @cached_property
    def definitions(self) -> dict[Kind, Resource]:
        """The first CRD of each kind in the stream."""
        return definitions(self.manifest)

    @cached_property
    def namespaces(self) -> dict[str, Resource]:
        """The first Namespace of each name in the stream."""
        return {r.name: r for r in reversed(self.manifest.select(group="", kind="Namespace"))}
