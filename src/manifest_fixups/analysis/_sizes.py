"""Tells whether an object is too big for client-side apply, mostly without parsing it."""

from __future__ import annotations

from itertools import islice

from manifest_fixups._data import JsonValue
from manifest_fixups._model import Resource
from manifest_fixups._yaml.parser import open_events
from manifest_fixups._yaml.reader import read
from manifest_fixups.analysis._objects import handling_of
from manifest_fixups.kube import Applier

# Go writes '<' as \u003c, and no character of YAML becomes more than that.
_MOST_GROWTH = 6
_BATCH = 2048
# Client-side apply stores the whole object in an annotation, and all of them share this limit.
ANNOTATIONS_LIMIT = 262_144
MARGIN = 2048  # This leaves room for what Argo CD and kubectl add.


def json_size(value: JsonValue) -> int:
    """Return the size in bytes of a value as Go writes it in JSON."""
    import json

    compact = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return len(compact.encode()) + 5 * sum(map(compact.count, "<>&"))


def json_exceeds(text: str, limit: int, *, may_have_aliases: bool) -> bool:
    """Say whether a document may exceed `limit` bytes as JSON. The estimate is a little high."""
    if may_have_aliases:
        return json_size(read(text)) > limit
    if len(text) * _MOST_GROWTH <= limit:
        return False
    events, size = iter(open_events(text), None), 0
    while size <= limit and (batch := list(islice(events, _BATCH))):
        values = [event.value for event in batch if hasattr(event, "value")]
        joined = "".join(values)
        escapes = sum(map(joined.count, '"\\\n\t')) + 5 * sum(map(joined.count, "<>&"))
        # Two quotes and a separator for a scalar; two brackets and a separator for two events.
        size += (
            len(joined.encode()) + escapes + 3 * len(values) + 3 * (len(batch) - len(values)) // 2
        )
    return size > limit


def needs_server_side_apply(resource: Resource, applier: Applier | None = None) -> bool:
    """Say whether `resource` is too big for client-side apply, and the `applier` would use that."""
    room = room_in_annotations(resource) - MARGIN
    if not json_exceeds(resource.text, room, may_have_aliases=not resource._document.searchable):
        return False
    return handling_of(resource, applier or Applier()).method == "client-side"


def room_in_annotations(resource: Resource) -> int:
    taken = sum(len(key) + len(value) for key, value in resource.annotations.items())
    return ANNOTATIONS_LIMIT - taken
