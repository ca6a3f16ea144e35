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
    """The exit status and both outputs. At the end, or the deadline, the whole group is ended."""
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
            for number, seconds in ((signal.SIGTERM, timeout), (signal.SIGKILL, _GRACE_SECONDS)):
                with suppress(subprocess.TimeoutExpired):
                    output, errors = process.communicate(timeout=seconds)
                    return process.returncode, output.decode(), errors.decode(errors="replace")
                _signal_group(process.pid, number)
            return -signal.SIGKILL, "", "killed at the deadline"
        finally:
            _signal_group(process.pid, signal.SIGKILL)


def _signal_group(leader: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)
