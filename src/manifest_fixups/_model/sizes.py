"""Whether an object is too big for client-side apply."""

from __future__ import annotations

from manifest_fixups._kube import known
from manifest_fixups._model.resource import Resource
from manifest_fixups._yaml.size import json_exceeds

# Client-side apply stores the whole object in an annotation, and all of them share this limit.
ANNOTATIONS_LIMIT = 262_144
_MARGIN = 2048  # for what Argo CD and kubectl add


def needs_server_side_apply(resource: Resource) -> bool:
    """True if it is too big, and its sync options do not already say how to apply it."""
    annotations = resource.annotations
    options = known.sync_options(annotations)
    if "Replace=true" in options or any(o.startswith("ServerSideApply=") for o in options):
        return False
    room = ANNOTATIONS_LIMIT - _MARGIN - sum(len(k) + len(v) for k, v in annotations.items())
    return json_exceeds(resource.text, room, may_have_aliases=not resource._document.searchable)
