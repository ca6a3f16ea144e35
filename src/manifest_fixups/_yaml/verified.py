"""Changes a document's text, and accepts the result only once it reads back as intended."""

from __future__ import annotations

from manifest_fixups._data import JsonObject, JsonValue, same
from manifest_fixups._errors import EditError, InputError
from manifest_fixups._yaml import emit
from manifest_fixups._yaml.layout import Layout
from manifest_fixups._yaml.parser import MAX_DEPTH
from manifest_fixups._yaml.reader import read


def rewrite(layout: Layout, new: JsonObject, style: emit.Style | None = None) -> str:
    """Return a layout's text with a `new` value, changing as few lines as possible.

    Where a splice does not read back correctly, the node around it is written again.
    """
    from manifest_fixups._yaml.splice import Plan

    finest = Plan(layout, style, MAX_DEPTH + 1)
    text = finest.text_for(new)
    touched = finest.touched(text)
    if (touched and reads_as(*touched)) or reads_as(text, new):
        return text
    # A `|` block swallows any indented comment below it, so further attempts use quotes.
    style = (style or layout.style())._replace(literals=False)
    for depth in range(finest.deepest + 1, -1, -1):
        if reads_as(text := Plan(layout, style, depth).text_for(new), new):
            return text
    return write(new)


def write(value: JsonObject) -> str:
    """Write a value as a new YAML document."""
    for style in (emit.Style(), emit.Style(literals=False)):
        if reads_as(text := emit.block(value, style) + "\n", value):
            return text
    raise EditError("the value cannot be written so that Kubernetes reads it back the same")


def reads_as(text: str, value: JsonValue) -> bool:
    try:
        return same(read(text), value)
    except InputError:
        return False
