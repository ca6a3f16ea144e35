"""Runs a program to its end, and leaves neither a process nor a temporary file behind."""

from __future__ import annotations

import os
import re
import selectors
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter

from manifest_fixups._errors import RenderError
from manifest_fixups._yaml.limits import MAX_INPUT_BYTES
from manifest_fixups.render import _descendants
from manifest_fixups.render._scratch import scratch_folder

DEFAULT_TIMEOUT = 600.0
# A plugin sets this to the time at which all its programs have to end, and the seconds they had.
DEADLINE = "MANIFEST_FIXUPS_INTERNAL_DEADLINE"
Environment = Mapping[str, "str | None"]

_STDERR_BYTES_KEPT = 1 << 16
# kustomize repeats a generator's literals and a whole patch, and go-yaml a password such as *abc.
_QUOTES_VALUES = (
    r"(literal sources? )\S.*",
    r"(with config: `)[^`]*",
    r'(patch from \[patch: ").*(?="\])',
    r"(unknown anchor ').*(?=' referenced)",
)
_GIT_REFUSED = (
    r"could not read (Username|Password)|Authentication failed|terminal prompts disabled"
    r"|Permission denied \(|Host key verification failed|returned error: 40[13]"
    r"|[Rr]epository .*not found|Could not read from remote repository"
)


def find_program(name: str | os.PathLike[str], option: str, env: Environment | None) -> str:
    """Its absolute path. `option` says how the user can name another."""
    if not (found := shutil.which(os.fspath(name), path=(env or {}).get("PATH"))):
        raise RenderError(
            f"cannot find {os.fspath(name)}; install it on PATH, or name it with {option}"
        )
    return os.path.abspath(found)


def run(
    stage: str,
    argv: Sequence[str],
    *,
    cwd: str | os.PathLike[str] | None = None,
    env: Environment | None = None,
    stdin: bytes = b"",
    timeout: float | None = DEFAULT_TIMEOUT,
    progress: Callable[[str], None] | None = None,
    stop: threading.Event | None = None,
) -> bytes:
    """The program's stdout, which no error ever shows. `progress` gets each line of stderr."""
    try:
        with scratch_folder() as scratch:
            merged = {**os.environ, **(env or {}), "TMPDIR": scratch, _descendants.MARK: scratch}
            with tempfile.TemporaryFile() as source:
                source.write(stdin)
                source.seek(0)
                process = subprocess.Popen(
                    argv,
                    cwd=cwd,
                    env={name: value for name, value in merged.items() if value is not None},
                    stdin=source,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                )
            with process:
                try:
                    output, errors, problem = _collect(process, timeout, progress, stop)
                finally:
                    _descendants.kill(process, scratch)
    except OSError as error:
        raise RenderError(f"{stage} cannot be run: {error.strerror}: {error.filename}") from None
    except ValueError:
        raise RenderError(f"{stage} cannot be run: a setting holds a NUL or a stray '='") from None
    if problem or process.returncode:
        raise _failure(stage, problem or _ending(process.returncode), errors)
    return output


def _collect(
    process: subprocess.Popen[bytes],
    timeout: float | None,
    progress: Callable[[str], None] | None,
    stop: threading.Event | None,
) -> tuple[bytes, bytes, str]:
    """Both outputs, and why the program was stopped, if it was."""
    assert process.stdout and process.stderr
    deadline, limit = deadline_for(timeout)
    output, errors, unfinished_line = bytearray(), b"", b""
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        selector.register(process.stderr, selectors.EVENT_READ)
        while True:
            # A process that it left behind may hold the pipes open, so their end is not awaited.
            ended = process.poll() is not None
            ready = selector.select(0 if ended else 0.05 if selector.get_map() else 0.001)
            for key, _ in ready:
                if not (chunk := os.read(key.fd, 1 << 20)):
                    selector.unregister(key.fileobj)
                elif key.fileobj is process.stdout:
                    output += chunk
                else:
                    errors = (errors + chunk)[-_STDERR_BYTES_KEPT:]
                    *lines, unfinished_line = (unfinished_line[-1024:] + chunk).split(b"\n")
                    for line in lines if progress else ():
                        progress(line.decode(errors="replace"))  # type: ignore[misc]
            if ended and not ready:
                return bytes(output), errors, ""
            if stop and stop.is_set():
                return b"", errors, "was stopped"
            if len(output) > MAX_INPUT_BYTES:
                return b"", errors, f"printed more than the limit of {MAX_INPUT_BYTES >> 20} MiB"
            if time.monotonic() > deadline:
                busy = ", ".join(_descendants.waited_for(process))
                return (
                    b"",
                    errors,
                    f"did not finish within {limit}" + f"; {busy} was still running" * bool(busy),
                )


def deadline_for(timeout: float | None) -> tuple[float, str]:
    """The earlier of the timeout's end and the plugin's deadline, and how messages name it."""
    own = time.monotonic() + (timeout or float("inf")), f"the timeout of {timeout or 0:g} s"
    end, seconds = map(float, os.environ.get(DEADLINE, "inf inf").split())
    advice = "to allow more, raise Argo CD's timeout and set MANIFEST_FIXUPS_TIMEOUT"
    return min(own, (end, f"the plugin's timeout of {seconds:g} s ({advice})"), key=itemgetter(0))


def _ending(code: int) -> str:
    return f"was killed by signal {-code}" if code < 0 else f"failed with exit status {code}"


def _failure(stage: str, ending: str, errors: bytes) -> RenderError:
    text = errors.decode(errors="replace")
    # helmfile repeats the stdout of a failed Helm here, and that may be rendered Secrets.
    text = re.sub(r"(?m)^ *COMBINED OUTPUT:\n(?:[ \t].*\n?|\n)*", "", text)
    for quoting in _QUOTES_VALUES:
        text = re.sub(quoting, r"\1***", text)
    text = re.sub(r"(://)[^/\s]*@", r"\1***@", text).strip()
    if re.search(_GIT_REFUSED, text):
        text += (
            "\ngit could not fetch a repository; missing or wrong credentials are the likely cause"
        )
    return RenderError(f"{stage} {ending}" + (f":\n{text}" if text else ""))
