"""Finds objects that would overwrite each other in a cluster."""

from collections.abc import Callable, Iterable, Iterator

from manifest_fixups._model import Resource


def duplicates(
    resources: Iterable[Resource],
    namespace_of: Callable[[Resource], str | None] | None = None,
) -> Iterator[tuple[Resource, str]]:
    """Each of `resources` that has an earlier one's identity, with words that name that one.

    `namespace_of` says where an object ends up, if that is not its own namespace.
    """
    seen: dict[object, Resource] = {}
    for resource in resources:
        if name := resource.name:
            namespace = namespace_of(resource) if namespace_of else resource.namespace
            first = seen.setdefault((resource.group_kind, namespace, name), resource)
            if first is not resource:
                place = f" at {first.origin.place}" if first.origin.place else ""
                yield resource, f"has the same identity as {first}{place}"
