"""Says which object a transform's message is about."""

from __future__ import annotations

from manifest_fixups._errors import TransformError, located_text
from manifest_fixups._model.resource import Resource


def failure(resource: Resource, problem: str) -> TransformError:
    origin = resource.origin
    return TransformError(problem, file=origin.file, line=origin.line, resource=str(resource))


def located(resource: Resource) -> str:
    place = located_text(resource.origin.file, resource.origin.line)
    return f"{resource} at {place}" if place else str(resource)
