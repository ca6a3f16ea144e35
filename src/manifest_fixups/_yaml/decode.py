"""Bytes as people save them, to text with LF line ends and no BOM.

Text moves in blocks of whole lines, so that a large stream is never held twice.
"""

from __future__ import annotations

from manifest_fixups._errors import InputError
from manifest_fixups._yaml.limits import MAX_INPUT_BYTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import IO, Any

_BLOCK_SIZE = 1 << 16
_WIDE_BOMS = {
    b"\xff\xfe\x00\x00": "utf-32",
    b"\x00\x00\xfe\xff": "utf-32",
    b"\xff\xfe": "utf-16",
    b"\xfe\xff": "utf-16",
}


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
    """The blocks as text. The list is emptied on the way."""
    encoding = "utf-8"
    if blocks and not isinstance(blocks[0], str):
        encoding = next((e for bom, e in _WIDE_BOMS.items() if blocks[0].startswith(bom)), encoding)
        if encoding != "utf-8":
            blocks[:] = [b"".join(blocks)]
    # All at once, so that lines have to be counted only for an error.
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
        if "\ufeff" in text:  # also between files that were concatenated
            text = text.replace("\n\ufeff", "\n").removeprefix("\ufeff")
        if text:
            yield text
