"""Reads and changes a block `metadata` entry by entry, and verifies just the lines it touches.

A function here gives None where the text is too unusual, and the general engine takes over.
The objects of a chart tend to have the same metadata, or parts of it, so results are remembered.
"""

from __future__ import annotations

from functools import lru_cache

from manifest_fixups._data import JsonObject, JsonValue
from manifest_fixups._yaml.emit import Style, block, indented
from manifest_fixups._yaml.outline import cut_inside, read_entry

Path = tuple[str, ...]


class Entry:
    """One field of the metadata: its lines, and the mapping of one key that they are."""

    __slots__ = ("lines", "mapping")

    def __init__(self, lines: str, mapping: JsonObject) -> None:
        self.lines = lines
        self.mapping = mapping


class Block:
    """The `metadata` entry of a document. It is shared, as its parts are, and so never changed."""

    __slots__ = ("entries", "opening", "size", "values")

    def __init__(self, opening: str, entries: list[Entry]) -> None:
        self.opening = opening
        self.entries = entries
        values: JsonObject = {}
        size = len(opening)
        for entry in entries:
            values |= entry.mapping
            size += len(entry.lines)
        self.values = values
        self.size = size

    def spliced(self, text: str, start: int, end: int) -> str:
        """Return a document's text with this block in place of the old one."""
        parts = [text[:start], self.opening]
        for entry in self.entries:
            parts.append(entry.lines)
        parts.append(text[end:])
        return "".join(parts)


@lru_cache(maxsize=32)
def read_block(text: str) -> Block | None:
    opening, parts = cut_inside(text)
    entries = list(filter(None, map(_entry, parts)))
    block = Block(opening, entries)
    # Fewer values than entries means that a key is repeated, perhaps as `on` and `true`.
    return block if 0 < len(block.values) == len(parts) else None


@lru_cache(maxsize=64)
def _entry(lines: str) -> Entry | None:
    mapping = read_entry(lines)
    return Entry(lines, mapping) if mapping else None


@lru_cache(maxsize=32)
def edit_block(block: Block, path: Path, value: str | None) -> Block | None:
    entries, field = block.entries.copy(), path[0]
    if value is None and len(path) == 1:
        lines = _edited("".join(entry.lines for entry in entries), path, None)
        return read_block(block.opening + lines) if lines else None
    if field in block.values:
        index = list(block.values).index(field)
        if not (entry := _changed_entry(entries[index], path, value)):
            return None
        entries[index] = entry
    else:
        index = list(changed(block.values, path, value)).index(field) - 1
        previous = entries[index]
        column, end = _indentation(previous.lines), _insertion_point(previous.lines)
        if not (lines := _new_entry(column, column, path, value)):
            return None
        entries.insert(index + 1, Entry(lines + previous.lines[end:], changed({}, path, value)))
        if end < len(previous.lines):
            entries[index] = Entry(previous.lines[:end], previous.mapping)
    return Block(block.opening, entries)


@lru_cache(maxsize=64)
def _changed_entry(entry: Entry, path: Path, value: str | None) -> Entry | None:
    lines = _with_string(entry.lines, entry.mapping[path[0]], path, value)
    return Entry(lines, changed(entry.mapping, path, value)) if lines else None


def changed(mapping: JsonObject, path: Path, value: JsonValue) -> JsonObject:
    """Return a copy with the value at `path` set, or removed if it is None.

    A new namespace is placed right after the name.
    """
    key = path[0]
    if len(path) > 1:
        value = changed(mapping.get(key) or {}, path[1:], value)
    if value is None:
        return {name: item for name, item in mapping.items() if name != key}
    if key == "namespace" and key not in mapping and "name" in mapping:
        items = list(mapping.items())
        items.insert(list(mapping).index("name") + 1, (key, value))
        return dict(items)
    return {**mapping, key: value}


def _insertion_point(lines: str) -> int:
    """Return where to add an entry after these lines: ahead of trailing comments, if safe."""
    end = len(lines)
    if "|" in lines or ">" in lines or ("#" not in lines and "\n\n" not in lines):
        return end
    while lines[(start := lines.rfind("\n", 0, end - 1) + 1) : end].lstrip(" ")[0] in "#\n":
        end = start
    return end if read_entry(lines[:end]) == read_entry(lines) else len(lines)


@lru_cache(maxsize=256)
def _new_entry(column: int, step: int, path: Path, value: str) -> str | None:
    entry = changed({}, path, value)
    style = Style(indent=step if 2 <= step <= 8 else 2, literals=False)
    lines = " " * column + indented(block(entry, style), column) + "\n"
    return lines if read_entry(lines) == entry else None


def _with_string(lines: str, current: JsonValue, path: Path, value: str | None) -> str | None:
    """Return the lines of an existing entry with a new string. `current` is its value."""
    if len(path) == 1 or value is None or not current or lines.count("\n") != len(current) + 1:
        return _edited(lines, path, value)
    # There are as many lines as keys, so each label has its own line unless brackets are used.
    # `splitlines` knows more separators than "\n", but none of them gets this far.
    head, *rows = lines.splitlines(keepends=True)
    if head.strip() != f"{path[0]}:" or rows[0].lstrip(" ")[:1] in "{?&!#\n" or "<<" in lines:
        return _edited(lines, path, value)
    if path[1] not in current:
        row = _new_entry(_indentation(rows[0]), 2, path[1:], value)
        return row and lines + row
    index = list(current).index(path[1])
    if rows[index].lstrip(" ").partition(": ") == (path[1], ": ", f"{current[path[1]]}\n"):
        # There are no quotes and no comment to keep.
        row = _new_entry(_indentation(rows[index]), 2, path[1:], value)
    elif read_entry(rows[index]) == {path[1]: current[path[1]]}:
        row = _edited(rows[index], path[1:], value)
    else:
        return _edited(lines, path, value)
    if not row:
        return None
    rows[index] = row
    return head + "".join(rows)


@lru_cache(maxsize=256)
def _edited(lines: str, path: Path, value: str | None) -> str | None:
    """Make the change with the general engine, treating the lines as a document of their own."""
    from manifest_fixups._yaml.layout import Layout
    from manifest_fixups._yaml.verified import rewrite

    layout = Layout(lines)
    new = changed(layout.value, path, value)
    style = Style(indent=min(max(_indentation(lines), 2), 8), literals=False)
    text = rewrite(layout, new, style) if new else ""
    return text if text and _indentation(text) == _indentation(lines) else None


def _indentation(lines: str) -> int:
    return len(lines) - len(lines.lstrip(" "))
