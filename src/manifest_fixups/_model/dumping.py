"""Writes a Manifest out, whole or not at all."""

from __future__ import annotations

import io
import os
import stat
import sys

from manifest_fixups._errors import OutputError
from manifest_fixups._yaml.split import SEPARATOR

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import IO, Any

    from manifest_fixups._model.manifest import Manifest


def dumps(manifest: Manifest) -> str:
    """The stream as text. What no transform changed is as it was read."""
    return "".join(pieces(manifest))


def dump(manifest: Manifest, target: str | os.PathLike[str] | IO[str] | IO[bytes]) -> None:
    """Write to an open file, or to a path, which is replaced only once all is written."""
    file: Any = target
    if isinstance(target, (str, os.PathLike)):
        write_file(os.fspath(target), pieces(manifest))
    elif isinstance(target, io.TextIOBase) or hasattr(target, "encoding"):
        file.write(dumps(manifest))
    else:
        file.writelines(_encoded(pieces(manifest)))


def pieces(manifest: Manifest) -> Iterable[str]:
    if manifest._as_read:
        documents, restore = manifest._as_read
        if documents == [resource._document for resource in manifest]:
            return [restore("".join(_pieces(manifest)))]
    return _pieces(manifest)


def _pieces(manifest: Manifest) -> Iterator[str]:
    for position, resource in enumerate(manifest):
        lead = resource._lead
        if (
            not position
            and lead.startswith("---#")
            and resource.origin.line != resource._document.first_line + 1
        ):
            lead = "--- " + lead[3:]  # kubectl takes the glued form anywhere but on the first line
        if position and not lead.startswith("---"):
            yield SEPARATOR
        yield lead
        yield resource.text
    if manifest and manifest._tail and not manifest._tail.startswith("---"):
        yield SEPARATOR
    yield manifest._tail


def _encoded(texts: Iterable[str]) -> Iterator[bytes]:
    """In blocks that are worth a system call each, however small the file's own buffer."""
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
        if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device has no past
            with open(path, "wb") as file:
                file.writelines(_encoded(texts))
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
            file.writelines(_encoded(texts))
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
        # A buffer of its own leaves nothing for the interpreter to fail on again as it exits.
        with open(descriptor, "wb", closefd=False) as file:
            file.writelines(_encoded(texts))
    except BaseException as error:
        if stat.S_ISREG(before.st_mode):
            os.ftruncate(descriptor, before.st_size)
        if isinstance(error, OSError) and not isinstance(error, BrokenPipeError):
            raise OutputError(f"cannot be written: {error.strerror}", file="<stdout>") from None
        raise
