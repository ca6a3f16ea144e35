"""Estimates a document's size as compact JSON, without building it."""

from __future__ import annotations

from itertools import islice

from manifest_fixups._data import JsonValue
from manifest_fixups._yaml.parser import open_events
from manifest_fixups._yaml.reader import read

# Go writes '<' as \u003c, and no character of YAML becomes more than that.
_MOST_GROWTH = 6
_BATCH = 2048


def json_size(value: JsonValue) -> int:
    """The bytes that Go writes for it."""
    import json

    compact = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return len(compact.encode()) + 5 * sum(map(compact.count, "<>&"))


def json_exceeds(text: str, limit: int, *, may_have_aliases: bool) -> bool:
    """The estimate is a little high, because it counts quotes around numbers and booleans too."""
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
