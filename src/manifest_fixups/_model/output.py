"""Turns a Manifest into text, and writes that whole or not at all."""

from __future__ import annotations

import io
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, Any

from manifest_fixups._errors import OutputError
from manifest_fixups._model.manifest import Manifest, as_manifest
from manifest_fixups._model.resource import Resource
from manifest_fixups._yaml.stream import SEPARATOR

_MOST_LINKS = 40


def encoded(texts: Iterable[str]) -> Iterator[bytes]:
    """Yield the texts as UTF-8, joined into large blocks so that few system calls are needed."""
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
    """Return the open file descriptor that a name such as /dev/stdout means, if it means one."""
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
    """Write texts to stdout, as UTF-8 in any locale."""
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
    """Write texts to an open descriptor. If that is a file, a failure undoes the partial write."""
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


def dumps(manifest: Iterable[Resource]) -> str:
    """Return a `manifest` or a selection as text. What no transform changed is as it was read."""
    return "".join(pieces(manifest))


def dump(
    manifest: Iterable[Resource], target: str | os.PathLike[str] | IO[str] | IO[bytes]
) -> None:
    """Write `manifest` to `target`: an open file, or a path, which is replaced atomically."""
    file: Any = target
    if isinstance(target, (str, os.PathLike)):
        write_file(os.fspath(target), pieces(manifest))
    elif isinstance(target, io.TextIOBase) or hasattr(target, "encoding"):
        file.write(dumps(manifest))
    else:
        file.writelines(encoded(pieces(manifest)))


def pieces(resources: Iterable[Resource]) -> Iterable[str]:
    manifest = as_manifest(resources)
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
            lead = "--- " + lead[3:]  # On the first line, kubectl needs the blank.
        if position and not lead.startswith("---"):
            yield SEPARATOR
        yield lead
        yield resource.text
    if manifest and manifest._tail and not manifest._tail.startswith("---"):
        yield SEPARATOR
    yield manifest._tail
