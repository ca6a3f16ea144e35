"""Messages and exit codes of a process: the command's, or a plugin's."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from manifest_fixups._errors import ConfigError, FixupError
from manifest_fixups._guards import interruptibly
from manifest_fixups._model import Manifest
from manifest_fixups._model.runner import journal_of
from manifest_fixups._text import harmless_lines


class Report:
    def __init__(self, log_file: str | None = None) -> None:
        self._log_file = log_file

    def run(self, job: Callable[[], int | None]) -> int:
        """The job's exit code, with one message in place of any traceback."""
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
        # A step whose name starts like this is one of our guards, which nobody asked for.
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
    """Finds --log-file ahead of the parser, so that a usage error is logged too."""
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
    """On a terminal, the latest line of progress is shown in place, and wiped at the end."""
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
