"""Asks the model of applying about a resource."""

from manifest_fixups._model import Resource
from manifest_fixups.kube import Applier, Handling


def handling_of(resource: Resource, applier: Applier, live: Resource | None = None) -> Handling:
    """`live` is the version of the object that the cluster has."""
    return applier.handling(
        resource.group_kind,
        resource.annotations,
        has_name=bool(resource.name),
        has_namespace=bool(resource.namespace),
        template=resource.origin.source,
        live_annotations=live.annotations if live else None,
    )
