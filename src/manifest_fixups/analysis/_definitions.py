"""What the CRDs of a stream define."""

from collections.abc import Iterable

from manifest_fixups._data import JsonObject
from manifest_fixups._model import Resource
from manifest_fixups._model.scopes import kind_defined_by
from manifest_fixups.kube import CRD, Kind
from manifest_fixups.kube._schema.objects import schema_in


def definitions(resources: Iterable[Resource]) -> dict[Kind, Resource]:
    """For each kind that `resources` define, the first CRD that does."""
    crds = [resource for resource in resources if resource.group_kind == CRD]
    return {kind: crd for crd in reversed(crds) if (kind := kind_defined_by(crd))}


def schema_of(crd: Resource, version: str) -> JsonObject:
    """The OpenAPI schema that `crd` gives its `version`. It is empty where there is none."""
    versions = {"spec": {"versions": crd.get("spec", "versions")}}
    return schema_in(versions, version)
