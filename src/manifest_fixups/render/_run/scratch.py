"""Temporary folders, files in memory, and the scripts that are run in place of Helm."""

from __future__ import annotations

import ctypes
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from manifest_fixups._errors import RenderError
from manifest_fixups._systems import IS_POSIX, NOT_ON_WINDOWS
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.descendants import MARK
from manifest_fixups.render._run.sandbox import INSTALLED_IN

# It waits for its input to end, which happens however this process dies. It then ends the programs
# that have the folder as their mark. Where it cannot find them, they get a few seconds more from
# Argo CD, and may write in them, so it removes the folder a second time.
_JANITOR = f"""read -r _
kill -KILL $(grep -lsFxz -e "{MARK}=$1" /proc/[0-9]*/environ | cut -d / -f 3)
rm -rf -- "$1"; sleep 6; rm -rf -- "$1"
"""
_CLOSE_ON_EXEC = 1
PYTHON = "MANIFEST_FIXUPS_INTERNAL_PYTHON"
HELM_HELPER = "MANIFEST_FIXUPS_INTERNAL_HELM_HELPER"
REAL_HELM = "MANIFEST_FIXUPS_INTERNAL_REAL_HELM"


def temporary_root() -> str:
    """Return the folder for temporary files, which every render needs."""
    if not IS_POSIX:
        raise RenderError(f"rendering {NOT_ON_WINDOWS}")
    try:
        return tempfile.gettempdir()
    except FileNotFoundError:
        problem = "rendering needs a temporary folder that can be written to"
        raise RenderError(f"{problem}; mount one at /tmp, or name one in TMPDIR") from None


@contextmanager
def scratch_folder(context: Context | None = None) -> Iterator[str]:
    """Yield a private temporary folder, for what other programs insist on writing to disk."""
    # Programs that are confined can read their own temporary folder, and no other.
    parent = context.env["TMPDIR"] if context and not context.sandbox.is_open else None
    try:
        made = tempfile.TemporaryDirectory(
            prefix="manifest-fixups-", dir=parent or temporary_root()
        )
    except OSError as error:
        raise RenderError(f"no temporary folder can be made: {error.strerror}") from None
    with made as folder:
        janitor = subprocess.Popen(
            ["/bin/sh", "-c", _JANITOR, "janitor", folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.defpath, MARK: "janitor"},
            start_new_session=True,  # A signal to this process's group does not reach it.
        )
        with janitor:
            try:
                yield folder
            finally:
                janitor.kill()


def with_own_folder(context: Context, folder: str) -> Context:
    """Return a context whose programs, if confined, have `folder` as their home and TMPDIR."""
    if context.sandbox.is_open:
        return context
    context = context.with_env({"HOME": folder, "TMPDIR": folder})
    return context.replace(sandbox=context.sandbox.also_writing(folder))


@contextmanager
def memory_file(content: bytes) -> Iterator[str]:
    """Yield the path of a private file that is never on a disk, and ends with this process."""
    if sys.platform != "linux":  # Only Linux has such files, and sidecars run on Linux.
        with scratch_folder() as folder, tempfile.NamedTemporaryFile(dir=folder) as stand_in:
            stand_in.write(content)
            stand_in.flush()
            yield stand_in.name
        return
    with open(_memory_descriptor(), "wb") as file:
        os.fchmod(file.fileno(), 0o600)
        file.write(content)
        file.flush()
        yield f"/proc/{os.getpid()}/fd/{file.fileno()}"


def _memory_descriptor() -> int:
    # Some builds of Python, such as conda-forge's, lack os.memfd_create although the system has it.
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(
        b"manifest-fixups", _CLOSE_ON_EXEC
    )
    if descriptor < 0:
        raise RenderError(f"no file can be made in memory: {os.strerror(ctypes.get_errno())}")
    return descriptor


def python_program(module: str) -> str:
    """Return code for `python -I -c` that runs a module's `main`."""
    return (
        f"import sys; sys.path.insert(0, {INSTALLED_IN!r});"
        f" from {module} import main; sys.exit(main(sys.argv[1:]))"
    )


@contextmanager
def runnable(name: str, context: Context) -> Iterator[str]:
    """Yield the path of one of this package's scripts, or of a copy if it cannot be run there."""
    script = os.path.join(os.path.dirname(__file__), name)
    if os.access(script, os.X_OK):
        yield script
        return
    from importlib.resources import files

    with scratch_folder(context) as scratch:
        copy = Path(scratch, name)
        copy.write_bytes(files(__package__).joinpath(name).read_bytes())
        copy.chmod(0o700)
        yield str(copy)


@contextmanager
def helm_with_logins(helm: str, context: Context) -> Iterator[tuple[str, Context]]:
    """Yield the program to run for Helm, and its context, so that it has the mounted logins."""
    if HELM_HELPER not in context.env:
        yield helm, context
        return
    with runnable("helm-login", context) as script:
        yield script, context.with_env({REAL_HELM: helm})
