"""Ends the programs that someone else's code has started, once they have run for too long."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from manifest_fixups._errors import RenderError
from manifest_fixups.render._run import descendants
from manifest_fixups.render._run.context import Deadline

_SECONDS_BETWEEN_LOOKS = 0.2


@contextmanager
def watching_children(deadline: Deadline, timeout: float) -> Iterator[None]:
    """Each may take `timeout` seconds, up to the `deadline`. What they printed then is not used."""
    is_over = threading.Event()
    passed: list[Deadline] = []
    # The children that were there before, such as those of a test run, are not ours to end.
    earlier = descendants.foreign_children()

    def watch() -> None:
        ends: dict[int, Deadline] = {}
        while not is_over.wait(_SECONDS_BETWEEN_LOOKS):
            for pid in descendants.foreign_children() - earlier:
                if ends.setdefault(pid, min(deadline, Deadline.after(timeout))).has_passed:
                    passed.append(ends[pid])
                    descendants.kill_family(pid)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        is_over.set()
        watcher.join()
        if passed:
            problem = f"a program that the plugin started did not finish within {passed[0].name}"
            raise RenderError(problem)
