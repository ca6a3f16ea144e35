"""How a command or a plugin runs as a process: its guards, messages and exit codes."""

from __future__ import annotations

import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TypeVar

from manifest_fixups._errors import ConfigError, FixupError, OutputError
from manifest_fixups._model import Manifest
from manifest_fixups._model.runner import journal_of
from manifest_fixups._systems import IS_POSIX
from manifest_fixups._text import harmless_lines

Result = TypeVar("Result")
_SECONDS_TO_CLEAN_UP = 10


def interruptibly(job: Callable[[], Result]) -> Result:
    """Run a job during which SIGTERM and SIGHUP raise SystemExit, so that `finally` blocks run."""

    def stop(number: int, _: object) -> None:
        # A second signal must not interrupt the cleaning up.
        for handler in previous:
            signal.signal(handler, signal.SIG_IGN)
        # The cleaning up waits for other threads, and one of those may be at work for long.
        if IS_POSIX:
            signal.alarm(_SECONDS_TO_CLEAN_UP)
            ending.callback(signal.alarm, 0)
        raise SystemExit(128 + number)

    previous, ending = {}, ExitStack()
    with suppress(ValueError):  # Only the main thread may handle signals.
        for number in (number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")):
            if signal.getsignal(number) != signal.SIG_IGN:  # `nohup` asks for that.
                previous[number] = signal.signal(number, stop)
    try:
        return job()
    finally:
        ending.close()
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


class Report:
    def __init__(self, log_file: str | None = None) -> None:
        self._log_file = log_file

    def run(self, job: Callable[[], int | None]) -> int:
        """Run a job and return its exit code. An error gives one message, and no traceback."""
        try:
            self._log("")
            return interruptibly(job) or 0
        except FixupError as error:
            if error.__cause__ and os.environ.get("MANIFEST_FIXUPS_TRACEBACK"):
                from traceback import format_exception

                self.say("".join(format_exception(error.__cause__)))
            self.say(f"manifest-fixups: error: {error}")
            return 2 if isinstance(error, ConfigError) else 1
        except MemoryError:
            self.say("manifest-fixups: error: out of memory")
            return 1

    def changes(self, manifest: Manifest) -> None:
        step = None
        # Namespaces may be injected more than once, which repeats their notes.
        for change in dict.fromkeys(manifest.changes):
            if change.transform != step:
                self.say(step := change.transform)
            self.say(f"  {change}")
        busy = {change.transform for change in manifest.changes}
        # A step whose name starts like this is one of the built-in guards, which nobody asked for.
        for name in dict.fromkeys(journal_of(manifest).explained):
            if name not in busy and not name.startswith("refuse_"):
                self.say(f"{name}\n  changed nothing")

    def warnings(self, manifest: Manifest) -> None:
        for warning in manifest.warnings:
            self.say(f"manifest-fixups: warning: {warning}")

    def say(self, line: str) -> None:
        line = harmless_lines(line)
        if sys.stderr is not None:  # With None, print would write to stdout.
            print(line, file=sys.stderr, flush=True)
        self._log(line + "\n")

    def _log(self, text: str) -> None:
        if not (path := self._log_file):
            return
        try:
            with open(path, "a", encoding="utf-8", errors="backslashreplace") as log:
                log.write(text)
        except OSError as error:
            self._log_file = None
            # The empty first write tests the file. After that, stderr still has each message.
            if not text:
                raise ConfigError(f"cannot be written: {error.strerror}", file=path) from None


def report_for(argv: list[str]) -> Report:
    """Return the Report of a command, with its --log-file found before the flags are parsed."""
    path = None
    for argument, following in zip(argv, [*argv[1:], None], strict=False):
        if argument == "--":
            break
        if argument == "--log-file" and following and not following.startswith("-"):
            path = following
        elif argument.startswith("--log-file="):
            path = argument.partition("=")[2]
    return Report(path)


@contextmanager
def progress_line(first: str) -> Iterator[Callable[[str], None] | None]:
    """Yield a function that shows one line of progress on a terminal, or None elsewhere."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield None
        return
    started = time.monotonic()
    width = (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1

    def show(line: str) -> None:
        if line.strip() and line.isprintable():
            text = f"[{time.monotonic() - started:.0f}s] {line}"[:width]
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)

    try:
        show(first)
        yield show
    finally:
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)
