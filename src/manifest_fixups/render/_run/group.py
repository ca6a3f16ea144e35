"""Runs a command as Argo CD's plugin server does, for the test harness."""

from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress

from manifest_fixups._errors import RenderError

_GRACE_SECONDS = 5


def run_in_own_group(
    argv: Sequence[str], cwd: os.PathLike[str], env: Mapping[str, str], timeout: float
) -> tuple[int, str, str]:
    """The exit status and both outputs. Like Argo CD, it ends the whole group afterwards."""
    pipe = subprocess.PIPE
    try:
        process = subprocess.Popen(
            argv,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=pipe,
            stderr=pipe,
            start_new_session=True,
        )
    except OSError as error:
        raise RenderError(f"{argv[0]} cannot be run: {error.strerror}") from None
    with process:
        try:
            try:
                output, errors = process.communicate(timeout=max(timeout, 0))
            except subprocess.TimeoutExpired:
                # The command itself gets no chance to clean up. Only its children do.
                process.kill()
                _signal_group(process.pid, signal.SIGTERM)
                with suppress(subprocess.TimeoutExpired):
                    process.communicate(timeout=_GRACE_SECONDS)
                return -signal.SIGKILL, "", "killed at the deadline"
            return process.returncode, output.decode(), errors.decode(errors="replace")
        finally:
            _signal_group(process.pid, signal.SIGKILL)


def _signal_group(leader: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)
