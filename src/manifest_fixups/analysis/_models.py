"""How a built-in object fits the kubernetes client's model of its kind."""

from manifest_fixups._model.resource import Resource
from manifest_fixups.kube import is_placeholder


def model_misfits(resource: Resource) -> list[str]:
    """What keeps `resource` from loading into its model, in words."""
    from manifest_fixups._model import typed

    model = typed.find_model(resource.api_version, resource.kind)
    return list(typed.misfits(model, resource.read(), ignore=is_placeholder)) if model else []


def unknown_fields(resource: Resource) -> list[str]:
    """JSON Pointers to the fields of `resource` that its model does not have."""
    from manifest_fixups._model import typed

    model = typed.find_model(resource.api_version, resource.kind)
    return typed.unknown_fields(model, resource.read()) if model else []
