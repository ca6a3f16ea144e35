"""Bytes as people save them, to text with LF line ends and no BOM.

Text moves in blocks of whole lines, so that a large stream is never held twice.
"""

from __future__ import annotations

from collections.abc import Iterator
from json import detect_encoding
from typing import IO, Any

from manifest_fixups._errors import InputError
from manifest_fixups._yaml.reading.limits import MAX_INPUT_BYTES

_BLOCK_SIZE = 1 << 16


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
    """The blocks as text. Each is taken out of the list, so that its memory can be freed."""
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
