"""Takes calls from the shim, and hands those that can wait to the workers.

The shim writes its call to the named pipe `ask`, so that no value is ever on disk, and reads one
line from `answer`: the number of the render to come, "in-turn" or "stop".
"""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from manifest_fixups.render._template_call import capture
from manifest_fixups.render._workers import Workers


@contextmanager
def taking_calls(folder: Path, end_mark: str, workers: Workers, has_hooks: bool) -> Iterator[None]:
    """A hook may start or stop a chart's repository, so with `has_hooks` such charts go in turn."""
    end = f"\0{end_mark}\0".encode()

    def reply_to(message: bytes) -> str:
        cwd, count, *rest = os.fsdecode(message).split("\0")
        words, variables = rest[: int(count)], rest[int(count) :]
        if not words:
            workers.settle()
            return "in-turn"
        if workers.has_failed:
            return "stop"
        call = capture(words, cwd, dict(each.partition("=")[::2] for each in variables if each))
        return str(workers.submit(call)) if call and (call.files or not has_hooks) else "in-turn"

    def serve() -> None:
        waiting = b""
        while not stopping.is_set():
            message, found, rest = (waiting := waiting + os.read(ask, 1 << 16)).partition(end)
            if found and not stopping.is_set():
                waiting, reply = rest, "in-turn"
                try:
                    reply = reply_to(message)
                finally:
                    os.write(answer, f"{reply}\n".encode())

    with ExitStack() as stack:
        ask, answer = (_open_pipe(folder / name, stack) for name in ("ask", "answer"))
        stopping, server = threading.Event(), threading.Thread(target=serve)
        server.start()
        try:
            yield
        finally:
            stopping.set()
            os.write(ask, b"\0")
            workers.close()
            server.join()


def _open_pipe(path: Path, stack: ExitStack) -> int:
    os.mkfifo(path, 0o600)
    # With both ends held open here, neither side ever waits for the other to open it.
    descriptor = os.open(path, os.O_RDWR)
    stack.callback(os.close, descriptor)
    return descriptor
