"""The references of a resource, found without reading more of it than the table asks for."""

from collections.abc import Iterable

from manifest_fixups._data import JsonObject
from manifest_fixups._model import Resource
from manifest_fixups.kube import Reference, may_hold_pods, references
from manifest_fixups.kube._references.finding import (
    parts_that_need_a_namespace,
    parts_with_references,
)


def references_of(resource: Resource) -> list[Reference]:
    """`kube.references` of `resource`. It is quick for CRDs, ConfigMaps and other large objects."""
    kind = resource.group_kind
    if may_hold_pods(kind):
        return references(resource.read())
    return references(partial_body(resource, parts_with_references(kind)))


def references_without_namespace(resource: Resource) -> list[Reference]:
    """The references of `resource` that the API server would refuse for want of a namespace."""
    if not (parts := parts_that_need_a_namespace(resource.group_kind)):
        return []
    return [each for each in references(partial_body(resource, parts)) if each.lacks_namespace]


def partial_body(resource: Resource, parts: Iterable[tuple[str, ...]]) -> JsonObject:
    """The object with nothing but its type and these `parts`."""
    body: JsonObject = {"apiVersion": resource.api_version, "kind": resource.kind}
    for path in parts:
        if (value := resource.get(*path)) is not None:
            holder = body.setdefault(path[0], {}) if len(path) > 1 else body
            holder[path[-1]] = value
    return body
