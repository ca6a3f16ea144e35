"""Whether an object is too big for client-side apply."""

from __future__ import annotations

from manifest_fixups._model import Resource
from manifest_fixups._yaml import json_exceeds
from manifest_fixups.analysis._handling import handling_of
from manifest_fixups.kube import Applier

# Client-side apply stores the whole object in an annotation, and all of them share this limit.
ANNOTATIONS_LIMIT = 262_144
_MARGIN = 2048  # This leaves room for what Argo CD and kubectl add.


def needs_server_side_apply(resource: Resource, applier: Applier | None = None) -> bool:
    """Whether `resource` is too big for client-side apply, and the `applier` would use that."""
    if not exceeds_annotations(resource, _MARGIN):
        return False
    return handling_of(resource, applier or Applier()).method == "client-side"


def exceeds_annotations(resource: Resource, margin: int = 0) -> bool:
    taken = sum(len(key) + len(value) for key, value in resource.annotations.items())
    room = ANNOTATIONS_LIMIT - margin - taken
    return json_exceeds(resource.text, room, may_have_aliases=not resource._document.searchable)
