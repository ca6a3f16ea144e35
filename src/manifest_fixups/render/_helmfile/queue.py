"""Takes each release's `helm template` from the shim.

The shim writes its folder, Helm's namespace, the number of its words and those words to the named
pipe `ask`, each ended by a NUL. It then reads one line from `answer`: "ok", or "failed".
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path


@contextmanager
def taking_calls(folder: Path, take: Callable[[str, str, list[str]], bool]) -> Iterator[None]:
    """`take` gets the folder, the namespace and the words, and says whether helmfile may go on."""

    def serve() -> None:
        message = b""
        while not stopping.is_set():
            message += os.read(ask, 1 << 16)
            fields = os.fsdecode(message).split("\0")[:-1]
            is_whole = len(fields) > 3 and fields[2] == str(len(fields) - 3)
            if is_whole and not stopping.is_set():
                message = b""
                may_go_on = take(fields[0], fields[1], fields[3:])
                os.write(answer, b"ok\n" if may_go_on else b"failed\n")

    with ExitStack() as stack:
        ask, answer = (_open_pipe(folder / name, stack) for name in ("ask", "answer"))
        stopping, server = threading.Event(), threading.Thread(target=serve)
        server.start()
        try:
            yield
        finally:
            stopping.set()
            os.write(ask, b"\0")
            server.join()


def _open_pipe(path: Path, stack: ExitStack) -> int:
    os.mkfifo(path, 0o600)
    # With both ends held open here, neither side ever waits for the other to open it.
    descriptor = os.open(path, os.O_RDWR)
    stack.callback(os.close, descriptor)
    return descriptor
