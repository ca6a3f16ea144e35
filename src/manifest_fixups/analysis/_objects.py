"""Simple questions about the objects of a stream: its CRDs, duplicates and hooks."""

from collections.abc import Callable, Iterable, Iterator

from manifest_fixups._data import JsonObject
from manifest_fixups._model import Resource
from manifest_fixups._model.scopes import kind_defined_by
from manifest_fixups.kube import CRD, Applier, Handling, Kind
from manifest_fixups.kube._schema.schemas import schema_in


def definitions(resources: Iterable[Resource]) -> dict[Kind, Resource]:
    """Return, for each kind that `resources` define, the first CRD that does."""
    crds = [resource for resource in resources if resource.group_kind == CRD]
    return {kind: crd for crd in reversed(crds) if (kind := kind_defined_by(crd))}


def schema_of(crd: Resource, version: str) -> JsonObject:
    """Return the OpenAPI schema that `crd` gives its `version`. It is empty where there is none."""
    versions = {"spec": {"versions": crd.get("spec", "versions")}}
    return schema_in(versions, version)


def duplicates(
    resources: Iterable[Resource],
    namespace_of: Callable[[Resource], str | None] | None = None,
) -> Iterator[tuple[Resource, str]]:
    """Yield each of `resources` that has an earlier one's identity, with words that name that one.

    `namespace_of` says where an object ends up, if that is not its own namespace.
    """
    for resource, first in earlier_twins(resources, namespace_of):
        yield resource, f"has the same identity as {first}{at_place(first)}"


def earlier_twins(
    resources: Iterable[Resource], namespace_of: Callable[[Resource], str | None] | None
) -> Iterator[tuple[Resource, Resource]]:
    """Yield each resource that has the identity of an earlier one, with the first that has it."""
    seen: dict[object, Resource] = {}
    for resource in resources:
        if name := resource.name:
            namespace = namespace_of(resource) if namespace_of else resource.namespace
            first = seen.setdefault((resource.group_kind, namespace, name), resource)
            if first is not resource:
                yield resource, first


def at_place(resource: Resource) -> str:
    """Return " at FILE:LINE" for a message, or nothing if the resource's place is unknown."""
    return f" at {resource.origin.place}" if resource.origin.place else ""


def handling_of(resource: Resource, applier: Applier, live: Resource | None = None) -> Handling:
    """Return how an `applier` treats a resource. `live` is the version that the cluster has."""
    return applier.handling(
        resource.group_kind,
        resource.annotations,
        has_name=bool(resource.name),
        has_namespace=bool(resource.namespace),
        template=resource.origin.source,
        live_annotations=live.annotations if live else None,
    )
