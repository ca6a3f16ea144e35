"""Takes the items of a List out as documents of their own."""

from __future__ import annotations

from manifest_fixups._errors import InputError
from manifest_fixups._yaml.layout import Layout
from manifest_fixups._yaml.rewrite import reads_as, rewrite, write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def list_items(text: str) -> Iterator[tuple[str, int]]:
    """Each item's text, kept as it is where it can stand alone, and its line, counted from 0."""
    layout = Layout(text)
    wrapper, items = layout.value, layout.value["items"]
    if not isinstance(items, (list, type(None))):
        raise InputError("the items of a List must be a list", line=layout.reader.first_line)
    entries = layout.root.entries()
    nodes = [value for key, value in entries if getattr(key.event, "value", None) == "items"]
    located = nodes[-1].children() if nodes and nodes[-1].is_list else []
    if len(located) != len(items or []):  # a merge key brought them
        located = []
    previous_end = nodes[-1].start if located else 0
    comments = _comments(text[: layout.root.start])
    for index, item in enumerate(items or []):
        node = located[index] if located else layout.root
        mark = node.event.start_mark
        if not isinstance(item, dict):
            raise InputError("an item of a List is not an object", line=mark.line + 1)
        own = ""
        if located:
            comments += _comments(text[previous_end : node.start].partition("\n")[2])
            previous_end = node.end
            own = text[node.start : layout.line_end(node.end) if node.is_block else node.end]
            own = own.replace("\n" + " " * mark.column, "\n") + "\n"
        if not reads_as(own, item):
            own = write(item)
        if not item.get("kind") and not item.get("apiVersion"):
            # The API server leaves these out of a typed list's items, and kubectl fills them in.
            implied = {"apiVersion": wrapper["apiVersion"], "kind": wrapper["kind"][: -len("List")]}
            own = rewrite(Layout(own), {**implied, **item, **implied})
        yield comments + own, mark.line - comments.count("\n")
        comments = ""


def _comments(text: str) -> str:
    lines = (line.strip() for line in text.split("\n"))
    return "".join(f"{line}\n" for line in lines if line.startswith("#"))
