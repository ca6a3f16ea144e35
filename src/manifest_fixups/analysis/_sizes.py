"""Whether an object is too big for client-side apply."""

from __future__ import annotations

from manifest_fixups._model import Resource
from manifest_fixups._yaml import json_exceeds
from manifest_fixups.kube import sync_options

# Client-side apply stores the whole object in an annotation, and all of them share this limit.
ANNOTATIONS_LIMIT = 262_144
_MARGIN = 2048  # This leaves room for what Argo CD and kubectl add.


def needs_server_side_apply(resource: Resource) -> bool:
    """Whether `resource` is too big for client-side apply, and no sync option provides for it."""
    annotations = resource.annotations
    options = sync_options(annotations)
    if "Replace=true" in options or any(o.startswith("ServerSideApply=") for o in options):
        return False
    room = ANNOTATIONS_LIMIT - _MARGIN - sum(len(k) + len(v) for k, v in annotations.items())
    return json_exceeds(resource.text, room, may_have_aliases=not resource._document.searchable)
