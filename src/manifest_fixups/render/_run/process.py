"""Runs a program to its end, and leaves neither a process nor a temporary file behind."""

from __future__ import annotations

import os
import re
import selectors
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from manifest_fixups._errors import RenderError
from manifest_fixups._yaml.parser import MAX_INPUT_BYTES
from manifest_fixups.render._run import descendants
from manifest_fixups.render._run.context import Context, Deadline
from manifest_fixups.render._run.scratch import scratch_folder

DEFAULT_TIMEOUT = 600.0

UNTRUSTED = (
    "a pull request may run no program and read nothing outside its repository;"
    " if you trust its author, pass --trust"
)
_MOST_STDERR_BYTES = 8 << 20
_CHARACTERS_SHOWN = 1 << 16
_Stops = Sequence[threading.Event | None]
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


def find_program(name: str | os.PathLike[str], option: str, context: Context) -> str:
    """Its absolute path. `option` says how the user can name another."""
    name = os.fspath(name)
    found = shutil.which(
        context.path(name) if os.sep in name else name, path=context.env.get("PATH")
    )
    if not found:
        raise RenderError(f"cannot find {name}; install it on PATH, or name it with {option}")
    return os.path.abspath(found)


def run(
    stage: str,
    argv: Sequence[str],
    context: Context,
    *,
    stdin: bytes = b"",
    timeout: float | None = DEFAULT_TIMEOUT,
    stop: threading.Event | None = None,
    values: Iterable[str] = (),
    read_log: Callable[[bytes], None] | None = None,
) -> Output:
    """Run a program. No error ever shows its stdout.

    Args:
        stage: Its name in messages.
        argv: Its absolute path and its arguments.
        context: Its surroundings.
        stdin: Its input.
        timeout: The seconds that it may take.
        stop: Another thread sets this to end it.
        values: Texts that it reads, whose credentials no message may show.
        read_log: This gets its stderr as it is, which is then in no message.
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
                stderr=subprocess.PIPE,
            ) as process:
                try:
                    output, errors, problem = _collect(
                        process, context.deadline_with(timeout), (stop, context.stop)
                    )
                finally:
                    descendants.kill(process, scratch)
    except OSError as error:
        raise RenderError(f"{stage} cannot be run: {error.strerror}: {error.filename}") from None
    except ValueError:
        raise RenderError(f"{stage} cannot be run: a setting holds a NUL or a stray '='") from None
    said = ""
    if read_log:
        read_log(errors)
    elif errors:
        from manifest_fixups.render._run.redaction import redacted

        said = redacted(errors, context, values)[-_CHARACTERS_SHOWN:]
    if problem or process.returncode:
        if context.read_output:
            context.read_output(output)
        raise _failure(stage, problem or _ending(process.returncode), said, context)
    return Output(output, tuple(filter(str.strip, said.splitlines())))


def _collect(
    process: subprocess.Popen[bytes], deadline: Deadline, stops: _Stops
) -> tuple[bytes, bytes, str]:
    """Both outputs, and why the program was stopped, if it was."""
    assert process.stdout and process.stderr
    output, errors = bytearray(), bytearray()
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        selector.register(process.stderr, selectors.EVENT_READ)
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
            if problem := _reason_to_stop(process, len(output), deadline, stops):
                return b"", bytes(errors), problem


def _reason_to_stop(
    process: subprocess.Popen[bytes], printed: int, deadline: Deadline, stops: _Stops
) -> str:
    if any(each and each.is_set() for each in stops):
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


def _failure(stage: str, ending: str, said: str, context: Context) -> RenderError:
    is_refused = re.search(rf"{_GIT_REFUSED}|\b40[13]\b|(?i:unauthorized)|' not allowed", said)
    if is_refused and context.sandbox.programs is not None:
        said += "\nwithout --trust, this fetch gets none of the job's credentials"
    elif re.search(_GIT_REFUSED, said):
        said += (
            "\ngit could not fetch a repository; missing or wrong credentials are the likely cause"
        )
    elif context.sandbox.programs is not None and "permission denied" in said.lower():
        said += f"\n{UNTRUSTED}"
    elif context.sandbox.is_enforced and "permission denied" in said.lower():
        said += (
            "\nan app can read its own repository alone;"
            " the sidecar's MANIFEST_FIXUPS_READABLE can name further paths"
        )
    return RenderError(f"{stage} {ending}:\n{said}" if said else f"{stage} {ending}")
