"""Work that several threads ask for, and that one of them does."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from manifest_fixups._errors import FixupError

Result = TypeVar("Result")


class Once(Generic[Result]):
    """Keeps each key's result, or its failure."""

    def __init__(self) -> None:
        self._locks: dict[Hashable, threading.Lock] = {}
        self._results: dict[Hashable, Result | FixupError] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._results

    def get(self, key: Hashable, work: Callable[[], Result]) -> Result:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._results:
                try:
                    self._results[key] = work()
                except FixupError as error:
                    self._results[key] = error
        if isinstance(result := self._results[key], FixupError):
            raise result
        return result
