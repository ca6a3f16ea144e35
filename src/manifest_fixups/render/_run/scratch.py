"""Places for what must not outlive a run, even one that SIGKILL ends."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from manifest_fixups.render._run.descendants import MARK

if TYPE_CHECKING:
    from manifest_fixups.render._run.context import Context

# It waits for its input to end, which happens however we die. Our children get a few seconds more
# from Argo CD, and may write in them, so it removes the folder a second time.
_JANITOR = 'read -r _; rm -rf -- "$1"; sleep 6; rm -rf -- "$1"'


@contextmanager
def scratch_folder(context: Context | None = None) -> Iterator[str]:
    """A private temporary folder, for what other programs insist on writing to disk."""
    # Programs that are confined can read their own temporary folder, and no other.
    parent = context.env["TMPDIR"] if context and not context.sandbox.is_open else None
    with tempfile.TemporaryDirectory(prefix="manifest-fixups-", dir=parent) as folder:
        janitor = subprocess.Popen(
            ["/bin/sh", "-c", _JANITOR, "janitor", folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.defpath, MARK: "janitor"},
            start_new_session=True,  # A signal to our process group does not reach it.
        )
        with janitor:
            try:
                yield folder
            finally:
                janitor.kill()


@contextmanager
def memory_file(content: bytes) -> Iterator[str]:
    """The path of a private file that is never on a disk, and that goes with this process."""
    if not hasattr(os, "memfd_create"):  # Only Linux has such files, and sidecars run on Linux.
        with scratch_folder() as folder, tempfile.NamedTemporaryFile(dir=folder) as stand_in:
            stand_in.write(content)
            stand_in.flush()
            yield stand_in.name
        return
    with open(os.memfd_create("manifest-fixups"), "wb") as file:
        os.fchmod(file.fileno(), 0o600)
        file.write(content)
        file.flush()
        yield f"/proc/{os.getpid()}/fd/{file.fileno()}"
