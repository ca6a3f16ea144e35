"""Writes text to a file or to stdout, whole or not at all."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress

from manifest_fixups._errors import OutputError

_MOST_LINKS = 40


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
        if (descriptor := _descriptor_named(path)) is not None:
            _write_descriptor(descriptor, texts)
        elif os.path.exists(path) and not os.path.isfile(path):
            # A pipe or a device cannot be replaced, and has no earlier content to protect.
            with open(path, "wb") as file:
                file.writelines(encoded(texts))
        else:
            _replace(os.path.realpath(path), texts)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"cannot be written: {error.strerror}", file=path) from None


def _descriptor_named(path: str) -> int | None:
    """A name such as /dev/stdout means what is open there, and not a file to replace."""
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(os.path.abspath(path))
        if name.isdigit() and os.path.realpath(folder) in ("/dev/fd", f"/proc/{os.getpid()}/fd"):
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


def _replace(path: str, texts: Iterable[str]) -> None:
    temporary = os.path.join(os.path.dirname(path), f".manifest-fixups-{os.urandom(8).hex()}")
    mode = stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else None
    try:
        descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode or 0o666)
        with open(descriptor, "wb") as file:
            if mode is not None:
                os.chmod(temporary, mode)
            file.writelines(encoded(texts))
            file.flush()
            os.fsync(descriptor)
        os.replace(temporary, path)
    except BaseException:
        with suppress(FileNotFoundError):
            os.unlink(temporary)
        raise


def write_stdout(texts: Iterable[str]) -> None:
    """It is UTF-8 in any locale."""
    if sys.stdout is None:
        raise OutputError("cannot be written: it is closed", file="<stdout>")
    try:
        descriptor = sys.stdout.fileno()
    except (AttributeError, OSError):  # replaced by something that is not a file
        sys.stdout.write("".join(texts))
        return
    sys.stdout.flush()
    try:
        _write_descriptor(descriptor, texts)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"cannot be written: {error.strerror}", file="<stdout>") from None


def _write_descriptor(descriptor: int, texts: Iterable[str]) -> None:
    """If it is a file and the writing fails or is interrupted, the part written is taken back."""
    before = os.fstat(descriptor)
    try:
        # If sys.stdout held the unwritten rest, Python would fail on it again as it exits.
        with open(descriptor, "wb", closefd=False) as file:
            file.writelines(encoded(texts))
    except BaseException:
        if stat.S_ISREG(before.st_mode):
            os.ftruncate(descriptor, before.st_size)
            os.lseek(descriptor, 0, os.SEEK_END)
        raise
