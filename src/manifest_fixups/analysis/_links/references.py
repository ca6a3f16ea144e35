"""The references of a resource, found without reading more of it than the table asks for."""

from collections.abc import Iterable
from functools import cache

from manifest_fixups._data import JsonObject
from manifest_fixups._model import Resource
from manifest_fixups.kube import Kind, Reference, may_hold_pods, references
from manifest_fixups.kube._references import Link, links_of, steps_of


def references_of(resource: Resource) -> list[Reference]:
    """`kube.references` of `resource`. It is quick for CRDs, ConfigMaps and other large objects."""
    kind = resource.group_kind
    if may_hold_pods(kind):
        return references(resource.read())
    return references(
        partial_body(resource, links_of(kind)) | {"metadata": resource.get("metadata")}
    )


def references_without_namespace(resource: Resource) -> list[Reference]:
    """The references of `resource` that the API server would refuse for want of a namespace."""
    if not (links := _links_that_need_a_namespace(resource.group_kind)):
        return []
    return [each for each in references(partial_body(resource, links)) if each.lacks_namespace]


def partial_body(resource: Resource, links: Iterable[Link]) -> JsonObject:
    """Just enough of the object to hold the links."""
    body: JsonObject = {"apiVersion": resource.api_version, "kind": resource.kind}
    for path in {_part_with(link) for link in links}:
        if (value := resource.get(*path)) is not None:
            holder = body.setdefault(path[0], {}) if len(path) > 1 else body
            holder[path[-1]] = value
    return body


@cache
def _part_with(link: Link) -> tuple[str, ...]:
    """A field of `spec` is read alone, which spares the megabytes of a CRD's schema."""
    steps = steps_of(link)
    return steps[:2] if steps[0] == "spec" else steps[:1]


@cache
def _links_that_need_a_namespace(kind: Kind) -> list[Link]:
    return [link for link in links_of(kind) if link.needs_namespace]
