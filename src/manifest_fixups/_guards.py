"""Process-wide guards, for commands and plugins. The library itself never uses them."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from manifest_fixups._errors import FixupError, OutputError

Result = TypeVar("Result")


def interruptibly(job: Callable[[], Result]) -> Result:
    """During the job, SIGTERM and SIGHUP raise SystemExit, so that `finally` blocks run."""

    def stop(number: int, _: object) -> None:
        # A second signal must not interrupt the cleaning up.
        for each in previous:
            signal.signal(each, signal.SIG_IGN)
        raise SystemExit(128 + number)

    previous = {}
    with suppress(ValueError):  # Only the main thread may handle signals.
        for number in (each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")):
            if signal.getsignal(number) != signal.SIG_IGN:  # `nohup` asks for that.
                previous[number] = signal.signal(number, stop)
    try:
        return job()
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def quietly(job: Callable[[], Result]) -> Result:
    """Run code that may be someone else's. It can neither write to stdout nor exit with 0."""
    if (stdout := sys.stdout) is None:
        raise OutputError("cannot be written: it is closed", file="<stdout>")
    stdout.flush()
    original = os.dup(1)
    # A child process writes to the descriptor, whatever sys.stdout is.
    elsewhere = os.open(os.devnull, os.O_WRONLY) if sys.stderr is None else os.dup(2)
    os.dup2(elsewhere, 1)
    sys.stdout = sys.stderr
    try:
        return job()
    except SystemExit as stop:
        if stop.code:
            raise
        raise FixupError("a step exited before there was a result") from None
    finally:
        stdout.flush()
        sys.stdout = stdout
        os.dup2(original, 1)
        os.close(original)
        os.close(elsewhere)
