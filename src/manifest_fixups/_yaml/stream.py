"""Turns the bytes of a stream into the texts of its documents, as kubectl does.

Text moves in blocks of whole lines, so that a large stream is never held twice.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from json import detect_encoding
from typing import IO, Any, TypeAlias

from yaml.error import YAMLError
from yaml.events import ScalarEvent

from manifest_fixups._errors import InputError
from manifest_fixups._yaml.emit import escape_json
from manifest_fixups._yaml.parser import MAX_INPUT_BYTES, TOO_DEEP, open_events

_BLOCK_SIZE = 1 << 16
# The separator line ahead of a document, or ""; its text; the line on which the text starts.
Piece: TypeAlias = tuple[str, str, int]

SEPARATOR = "---\n"
_DASHES = re.compile(r"\n---")
_NOISE = r"(?m)^(?:Pulled: \S+|Digest: \w+:[0-9a-f]+)[ \t]*\n"


def read_blocks(file: IO[Any]) -> list[Any]:
    blocks, size = [], 0
    while block := file.read(_BLOCK_SIZE):
        block += file.readline(max(MAX_INPUT_BYTES - size, 1))
        check_size(size := size + len(block))
        blocks.append(block)
    return blocks


def check_size(size: int) -> None:
    if size > MAX_INPUT_BYTES:
        raise InputError(f"the input is larger than the limit of {MAX_INPUT_BYTES >> 20} MiB")


def decode(blocks: list[Any]) -> Iterator[str]:
    """Yield blocks of bytes as text. Each is taken out of the list, to free its memory."""
    encoding = "utf-8"
    # These two names mean that there is a BOM. kubectl reads everything else as UTF-8.
    if (
        blocks
        and not isinstance(blocks[0], str)
        and (found := detect_encoding(blocks[0])) in ("utf-16", "utf-32")
    ):
        encoding, blocks[:] = found, [b"".join(blocks)]
    # While all blocks are still there, an error's line can be counted without counting every line.
    for index, block in enumerate(blocks):
        if not isinstance(block, str):
            try:
                blocks[index] = block.decode(encoding)
            except UnicodeDecodeError as error:
                problem = f"not valid {encoding.upper()}: it is in another encoding, or cut short"
                lines = sum(text.count("\n") for text in blocks[:index])
                lines += block.count(b"\n", 0, error.start)
                raise InputError(f"{problem}; save it as UTF-8", line=lines + 1) from None
    blocks.reverse()
    while blocks:
        text = blocks.pop()
        if "\r" in text:
            text = text.replace("\r\n", "\n")
        if "\ufeff" in text:  # Files that were concatenated each bring their BOM.
            text = text.replace("\n\ufeff", "\n").removeprefix("\ufeff")
        if text:
            yield text


def starts_as_json(text: str) -> bool:
    return text.lstrip().startswith("{")


def split_text(text: str) -> Iterator[Piece]:
    return split_json(text) if starts_as_json(text) else split_yaml([text])


def split_yaml(blocks: Iterable[str], line: int = 1) -> Iterator[Piece]:
    """Cut YAML into pieces that add up to its text. Each block must consist of whole lines."""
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
    """Cut concatenated JSON objects into pieces of YAML. What follows them is read as YAML."""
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
    """Respell the few things that JSON allows and kubectl's YAML does not."""
    import json

    def respell(found: re.Match[str]) -> str:
        if found[0] == r"\\":
            return found[0]
        return re.sub("[\ud800-\udfff]", "\ufffd", json.loads(f'"{found[0]}"'))

    source = re.sub(r"\\\\|\\/|(?:\\u[dD][89a-fA-F][0-9a-fA-F]{2})+", respell, source)
    source = re.sub(r'"[ \t]*\n\s*:', '":', source)  # YAML wants a colon on its key's line
    return escape_json(source)


def without_noise(text: str) -> tuple[str, list[int]]:
    """Remove Helm's "Pulled:" and "Digest:" lines. Also return their numbers, counted from 0."""
    if not re.search(_NOISE, text):
        return text, []
    starts = _quote_edges(text)
    parts, lines, position, line = [], [], 0, 0
    for found in re.finditer(_NOISE, text):
        if bisect_right(starts, found.start()) % 2 == 0:  # not within a quoted string
            parts.append(text[position : found.start()])
            line += parts[-1].count("\n")
            lines.append(line)
            position, line = found.end(), line + 1
    return "".join([*parts, text[position:]]), lines


def _quote_edges(text: str) -> list[int]:
    edges: list[int] = []
    try:
        for event in iter(open_events(text), None):
            if type(event) is ScalarEvent and event.style in ("'", '"'):
                marks = event.start_mark, event.end_mark
                edges += [mark.index for mark in marks if mark]
    except (YAMLError, UnicodeError):
        pass  # The noise may be the cause. Any other fault is reported when the rest is read.
    return edges
