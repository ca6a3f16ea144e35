"""Whether an object is too big for client-side apply."""

from __future__ import annotations

from manifest_fixups._model import Resource
from manifest_fixups._yaml.size import json_exceeds
from manifest_fixups.analysis._handling import handling_of
from manifest_fixups.kube import Applier

# Client-side apply stores the whole object in an annotation, and all of them share this limit.
ANNOTATIONS_LIMIT = 262_144
MARGIN = 2048  # This leaves room for what Argo CD and kubectl add.


def needs_server_side_apply(resource: Resource, applier: Applier | None = None) -> bool:
    """Whether `resource` is too big for client-side apply, and the `applier` would use that."""
    room = room_in_annotations(resource) - MARGIN
    if not json_exceeds(resource.text, room, may_have_aliases=not resource._document.searchable):
        return False
    return handling_of(resource, applier or Applier()).method == "client-side"


def room_in_annotations(resource: Resource) -> int:
    taken = sum(len(key) + len(value) for key, value in resource.annotations.items())
    return ANNOTATIONS_LIMIT - taken
