"""Waits for another thread's work in a way that a signal can end."""

from concurrent.futures import Future, wait
from typing import TypeVar

Result = TypeVar("Result")

_SECONDS_ASLEEP = 0.1


def result_of(work: Future[Result]) -> Result:
    # The system may hand a signal to any thread, but Python acts on it only when the main thread
    # is awake. A plain `result()` would sleep through Ctrl-C until the work is done.
    while not work.done():
        wait([work], timeout=_SECONDS_ASLEEP)
    return work.result()
