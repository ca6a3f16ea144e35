"""Runs a program to its end, and leaves neither a process nor a temporary file behind."""

from __future__ import annotations

import os
import re
import selectors
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import IO, Protocol, TypeVar

from manifest_fixups._errors import RenderError
from manifest_fixups._yaml.parser import MAX_INPUT_BYTES
from manifest_fixups.render._run import descendants
from manifest_fixups.render._run.context import Context, Deadline
from manifest_fixups.render._run.redaction import redacted
from manifest_fixups.render._run.scratch import scratch_folder

Result = TypeVar("Result")

UNTRUSTED = (
    "a pull request may run no program and read nothing outside its repository;"
    " if you trust its author, pass --trust"
)
_MOST_STDERR_BYTES = 8 << 20
_CHARACTERS_SHOWN = 1 << 16
_SECONDS_ASLEEP = 0.1
_GIT_REFUSED = (
    r"could not read (Username|Password)|Authentication failed|terminal prompts disabled"
    r"|Permission denied \(|Host key verification failed|returned error: 40[13]"
    r"|[Rr]epository .*not found|Could not read from remote repository"
)


@dataclass(frozen=True)
class Output:
    """What a program that succeeded printed. `warnings` are the lines of its stderr, redacted."""

    stdout: bytes
    warnings: tuple[str, ...] = ()


class ProgramError(RenderError):
    """A program failed. Its `stdout` and `stderr` may hold secrets, which no message shows."""

    stdout = stderr = b""


class Log(Protocol):
    """A `file` that takes a program's stderr, because most of that must not be shown."""

    @property
    def file(self) -> IO[bytes]: ...

    def messages(self, has_failed: bool) -> bytes:
        """Return the program's warnings, or its error if it `has_failed`."""


def run(
    stage: str,
    argv: Sequence[str],
    context: Context,
    *,
    stdin: bytes = b"",
    values: Iterable[str] = (),
    log: Log | None = None,
) -> Output:
    """Run a program in the sandbox of its `context`. Raises ProgramError if it fails.

    Args:
        stage: Its name in messages.
        argv: Its absolute path and its arguments.
        context: Its surroundings.
        stdin: Its input.
        values: Texts that it reads, whose credentials no message may show.
        log: Where its stderr goes, if that is verbose.
    """
    try:
        with scratch_folder(context) as scratch, tempfile.TemporaryFile() as source:
            source.write(stdin)
            source.seek(0)
            with subprocess.Popen(
                context.sandbox.command(argv),
                cwd=context.folder or None,
                env={**context.env, "TMPDIR": scratch, descendants.MARK: scratch},
                pass_fds=context.descriptors,
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=log.file if log else subprocess.PIPE,
            ) as process:
                try:
                    output, errors, problem = _collect(process, context)
                finally:
                    descendants.kill(process, scratch)
    except OSError as error:
        raise RenderError(f"{stage} cannot be run: {error.strerror}: {error.filename}") from None
    except ValueError:
        raise RenderError(f"{stage} cannot be run: a setting holds a NUL or a stray '='") from None
    if log:
        errors = log.messages(has_failed=process.returncode > 0)
    said = redacted(errors, context, values)[-_CHARACTERS_SHOWN:] if errors else ""
    if problem or process.returncode:
        failure = _failure(stage, problem or _ending(process.returncode), said, context)
        failure.stdout, failure.stderr = output, errors
        raise failure
    return Output(output, tuple(filter(str.strip, said.splitlines())))


def result_of(work: Future[Result]) -> Result:
    """Wait for another thread's `work`, in a way that Ctrl-C can interrupt."""
    # The system may hand a signal to any thread, but Python acts on it only when the main thread
    # is awake. A plain `result()` would sleep through it until the work is done.
    while not work.done():
        wait([work], timeout=_SECONDS_ASLEEP)
    return work.result()


def _collect(process: subprocess.Popen[bytes], context: Context) -> tuple[bytes, bytes, str]:
    """Return a program's whole stdout and stderr, and why it was stopped, if it was."""
    output, errors, deadline = bytearray(), bytearray(), context.next_deadline()
    with selectors.DefaultSelector() as selector:
        for pipe in filter(None, (process.stdout, process.stderr)):
            selector.register(pipe, selectors.EVENT_READ)
        while True:
            # A process that it left behind may hold the pipes open, so their end is not awaited.
            has_ended = process.poll() is not None
            patience = 0.05 if selector.get_map() else 0.001
            ready = selector.select(0 if has_ended else patience)
            for key, _ in ready:
                if not (chunk := os.read(key.fd, 1 << 20)):
                    selector.unregister(key.fileobj)
                elif key.fileobj is process.stdout:
                    output += chunk
                elif len(errors) < _MOST_STDERR_BYTES:
                    # The start is what is kept, since it says which later lines hold values.
                    errors += chunk
            if has_ended and not ready:
                return bytes(output), bytes(errors), ""
            if problem := _reason_to_stop(process, len(output), deadline, context):
                return b"", bytes(errors), problem


def _reason_to_stop(
    process: subprocess.Popen[bytes], printed: int, deadline: Deadline, context: Context
) -> str:
    if any(stop.is_set() for stop in context.stops):
        return "was stopped"
    if printed > MAX_INPUT_BYTES:
        return f"printed more than the limit of {MAX_INPUT_BYTES >> 20} MiB"
    if not deadline.has_passed:
        return ""
    problem = f"did not finish within {deadline.name}"
    busy = ", ".join(descendants.waited_for(process))
    return f"{problem}; {busy} was still running" if busy else problem


def _ending(code: int) -> str:
    return f"was killed by signal {-code}" if code < 0 else f"failed with exit status {code}"


def _failure(stage: str, ending: str, said: str, context: Context) -> ProgramError:
    is_refused = re.search(rf"{_GIT_REFUSED}|\b40[13]\b|(?i:unauthorized)|' not allowed", said)
    if is_refused and context.sandbox.limits_programs:
        said += "\nwithout --trust, this fetch gets none of the job's credentials"
    elif re.search(_GIT_REFUSED, said):
        said += (
            "\ngit could not fetch a repository; missing or wrong credentials are the likely cause"
        )
    elif context.sandbox.limits_programs and "permission denied" in said.lower():
        said += f"\n{UNTRUSTED}"
    elif context.sandbox.is_enforced and "permission denied" in said.lower():
        said += (
            "\nan app can read its own repository alone;"
            " the sidecar's MANIFEST_FIXUPS_READABLE can name further paths"
        )
    return ProgramError(f"{stage} {ending}:\n{said}" if said else f"{stage} {ending}")
