"""Writes text to a file or to stdout, whole or not at all."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator

from manifest_fixups._errors import OutputError


def encoded(texts: Iterable[str]) -> Iterator[bytes]:
    """The texts as UTF-8, joined into large blocks so that few system calls are needed."""
    block, size = [], 0
    for text in texts:
        block.append(text.encode())
        size += len(text)
        if size >= 1 << 16:
            yield b"".join(block)
            block, size = [], 0
    yield b"".join(block)


def write_file(path: str, texts: Iterable[str]) -> None:
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            # A pipe or a device cannot be replaced, and has no earlier content to protect.
            with open(path, "wb") as file:
                file.writelines(encoded(texts))
        else:
            _replace(os.path.realpath(path), texts)
    except OSError as error:
        raise OutputError(f"cannot be written: {error.strerror}", file=path) from None


def _replace(path: str, texts: Iterable[str]) -> None:
    temporary = os.path.join(os.path.dirname(path), f".manifest-fixups-{os.urandom(8).hex()}")
    mode = stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else None
    descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode or 0o666)
    try:
        with open(descriptor, "wb") as file:
            if mode is not None:
                os.fchmod(descriptor, mode)
            file.writelines(encoded(texts))
            file.flush()
            os.fsync(descriptor)
        os.replace(temporary, path)
    except BaseException:
        os.unlink(temporary)
        raise


def write_stdout(texts: Iterable[str]) -> None:
    """UTF-8 in any locale. Where stdout is a file that fills up, the part written is taken back."""
    if sys.stdout is None:
        raise OutputError("cannot be written: it is closed", file="<stdout>")
    try:
        descriptor = sys.stdout.fileno()
    except (AttributeError, OSError):  # replaced by something that is not a file
        sys.stdout.write("".join(texts))
        return
    sys.stdout.flush()
    before = os.fstat(descriptor)
    try:
        # If sys.stdout held the unwritten rest, Python would fail on it again as it exits.
        with open(descriptor, "wb", closefd=False) as file:
            file.writelines(encoded(texts))
    except BaseException as error:
        if stat.S_ISREG(before.st_mode):
            os.ftruncate(descriptor, before.st_size)
        if isinstance(error, OSError) and not isinstance(error, BrokenPipeError):
            raise OutputError(f"cannot be written: {error.strerror}", file="<stdout>") from None
        raise
