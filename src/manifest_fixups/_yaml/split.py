"""Cuts a stream into documents where kubectl does."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from manifest_fixups._errors import InputError
from manifest_fixups._yaml.reading.limits import TOO_DEEP
from manifest_fixups._yaml.writing.emit import escape_json

# The separator line ahead of a document, or ""; its text; the line on which the text starts.
Piece: TypeAlias = tuple[str, str, int]

SEPARATOR = "---\n"
_DASHES = re.compile(r"\n---")


def starts_as_json(text: str) -> bool:
    return text.lstrip().startswith("{")


def split_text(text: str) -> Iterator[Piece]:
    return split_json(text) if starts_as_json(text) else split_yaml([text])


def split_yaml(blocks: Iterable[str], line: int = 1) -> Iterator[Piece]:
    """Pieces that add up to the text. Each block must consist of whole lines."""
    separator = ""
    parts: list[str] = []
    for block in blocks:
        position = 0
        starts = [found.start() + 1 for found in _DASHES.finditer(block)]
        for start in [0, *starts] if block.startswith("---") else starts:
            parts.append(block[position:start])
            text, parts = "".join(parts), []
            yield separator, text, line
            line += text.count("\n") + 1
            position = block.find("\n", start) + 1 or len(block)
            separator = block[start:position]
            if separator != SEPARATOR:
                _check_separator(separator, line - 1)
        parts.append(block[position:])
    yield separator, "".join(parts), line


def _check_separator(separator: str, line: int) -> None:
    rest = separator[3:].strip()
    if "\r" in separator.rstrip():  # Everything up to an LF would pass for a comment.
        raise InputError("lines end in CR alone; save the file with LF or CRLF", line=line)
    if rest and rest[0] != "#":
        problem = "only a comment may follow '---' on its line, or kubectl refuses it"
        raise InputError(f"{problem}; is a line break missing?", line=line)


def split_json(text: str) -> Iterator[Piece]:
    """Concatenated JSON objects, each as YAML of the same meaning. What follows them is YAML."""
    import json

    decoder, blank = json.JSONDecoder(), re.compile(r"\s*")
    position, line = 0, 1
    while (gap := blank.match(text, position)) and text.startswith("{", gap.end()):
        try:
            end = decoder.raw_decode(text, gap.end())[1]
        except RecursionError:
            raise InputError(TOO_DEEP, line=line) from None
        except ValueError:
            break
        line += gap[0].count("\n")
        source, position = text[gap.end() : end], end
        yield SEPARATOR, json_as_yaml(source) + "\n", line
        line += source.count("\n")
    if position == 0:  # It was YAML in flow style, which needs no separator that it did not have.
        yield from split_yaml([text])
        return
    rest = re.sub(r"\A(\s*\n)\.\.\.(?=\s|\Z)", r"\1", text[position:])  # Drop a needless end mark.
    if rest.strip():
        # Without a separator at the top, kubectl would take the output for JSON as well.
        for separator, document, start in split_yaml([rest], line):
            if separator or document.strip():
                yield separator or SEPARATOR, document, start


def json_as_yaml(source: str) -> str:
    """Respell the little that JSON allows and kubectl's YAML does not."""
    import json

    def respell(found: re.Match[str]) -> str:
        if found[0] == r"\\":
            return found[0]
        return re.sub("[\ud800-\udfff]", "\ufffd", json.loads(f'"{found[0]}"'))

    source = re.sub(r"\\\\|\\/|(?:\\u[dD][89a-fA-F][0-9a-fA-F]{2})+", respell, source)
    source = re.sub(r'"[ \t]*\n\s*:', '":', source)  # YAML wants a colon on its key's line
    return escape_json(source)
