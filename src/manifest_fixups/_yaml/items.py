"""Takes the items of a List out as documents of their own, and puts them back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import compress

from manifest_fixups._data import JsonObject
from manifest_fixups._errors import InputError
from manifest_fixups._yaml.emit import indented
from manifest_fixups._yaml.layout import Layout
from manifest_fixups._yaml.verified import reads_as, rewrite, write


def list_items(text: str) -> Iterator[tuple[str, int]]:
    """Yield the text of each item of a List, with its line counted from 0.

    The text is kept as it is wherever it can stand alone.
    """
    layout = Layout(text)
    wrapper, items = layout.value, layout.value["items"]
    if not isinstance(items, (list, type(None))):
        raise InputError("the items of a List must be a list", line=layout.reader.first_line)
    entries = layout.root.entries()
    nodes = [value for key, value in entries if getattr(key.event, "value", None) == "items"]
    located = nodes[-1].children() if nodes and nodes[-1].is_list else []
    if len(located) != len(items or []):  # a merge key brought them
        located = []
    comments = _comments(text[: located[0].start if located else layout.root.start].split("\n"))
    for index, item in enumerate(items or []):
        node = located[index] if located else layout.root
        mark = node.event.start_mark
        if not isinstance(item, dict):
            raise InputError("an item of a List is not an object", line=mark.line + 1)
        own, gap = "", []
        if located:
            end = layout.line_end(node.end) if node.is_block else node.end
            own = text[node.start : end]
            own = (own.replace("\n" + " " * mark.column, "\n") if "\n" in own else own) + "\n"
            following = (
                located[index + 1].start if index + 1 < len(located) else nodes[-1].next_token
            )
            gap = text[end:following].split("\n")
        if not reads_as(own, item):
            own = write(item)
        if not item.get("kind") and not item.get("apiVersion"):
            # The API server leaves these out of a typed list's items, and kubectl fills them in.
            implied = {"apiVersion": wrapper["apiVersion"], "kind": wrapper["kind"][: -len("List")]}
            own = rewrite(Layout(own), {**implied, **item, **implied})
        # A comment beside the item, or indented like its keys, is its own. Others head the next.
        stays = [
            n == 0 or line[: mark.column].isspace() or node is located[-1]
            for n, line in enumerate(gap)
        ]
        yield comments + own + _comments(compress(gap, stays)), mark.line - comments.count("\n")
        comments = _comments(
            line for line, own_line in zip(gap, stays, strict=True) if not own_line
        )


def list_of(value: JsonObject, texts: list[str]) -> str | None:
    """Write the List `value` with its items spelt as in `texts`, or None if that changes them."""
    items = "".join(f"- {indented(text, 2)}" for text in texts)
    wrapper = write({key: item for key, item in value.items() if key != "items"})
    text = f"{wrapper}items:\n{items}"
    return text if reads_as(text, value) else None


def _comments(lines: Iterable[str]) -> str:
    bare = (line.strip().removeprefix("items:").lstrip(" ,-") for line in lines)
    return "".join(f"{line}\n" for line in bare if line.startswith("#"))
