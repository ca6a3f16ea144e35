"""Changes a document's text, and accepts the result only once it reads back as intended."""

from __future__ import annotations

from manifest_fixups._errors import EditError, InputError
from manifest_fixups._yaml import emit
from manifest_fixups._yaml.data import same
from manifest_fixups._yaml.limits import MAX_DEPTH
from manifest_fixups._yaml.reader import read
from manifest_fixups._yaml.splice import Plan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from manifest_fixups._yaml.layout import Layout


def rewrite(layout: Layout, new: dict[str, Any]) -> str:
    """The layout's text with a new value. Where a splice fails, the node around it is rewritten."""
    for text in _attempts(layout, new):
        if reads_as(text, new):
            return text
    return write(new)


def write(value: dict[str, Any]) -> str:
    """A new document."""
    for style in (emit.Style(), emit.Style(literals=False)):
        if reads_as(text := emit.block(value, style) + "\n", value):
            return text
    raise EditError("the value cannot be written so that Kubernetes reads it back the same")


def reads_as(text: str, value: Any) -> bool:
    try:
        return same(read(text), value)
    except InputError:
        return False


def _attempts(layout: Layout, new: dict[str, Any]) -> Iterator[str]:
    style = layout.style()
    finest = Plan(layout, style, MAX_DEPTH + 1)
    yield finest.text_for(new)
    # A `|` block takes in any deeper comment below it, so further attempts quote instead.
    style = style.replace(literals=False)
    for depth in range(finest.deepest + 1, -1, -1):
        yield Plan(layout, style, depth).text_for(new)
