"""The surroundings in which a renderer runs."""

from __future__ import annotations

import math
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeAlias

from manifest_fixups._model.files import confined
from manifest_fixups._replaceable import Replaceable
from manifest_fixups.render._run.sandbox import Sandbox

# Changes to an environment, where None removes a variable.
Environment: TypeAlias = Mapping[str, "str | None"]


@dataclass(frozen=True, order=True)
class Deadline:
    """The time on the monotonic clock at which programs are ended, and its name in messages."""

    end: float = math.inf
    name: str = ""

    @classmethod
    def after(cls, timeout: float | None) -> Deadline:
        """Both None and 0 mean never."""
        if not timeout:
            return cls()
        return cls(time.monotonic() + timeout, f"the timeout of {timeout:g} s")

    @property
    def has_passed(self) -> bool:
        return time.monotonic() > self.end


@dataclass(frozen=True)
class Context(Replaceable):
    """What every program of one render is given.

    Args:
        env: The whole environment.
        folder: Where relative paths start.
        root: The repository, which no path of an app may leave. With None, any path may.
        deadline: When all programs have to end, whatever their own timeouts are.
        sandbox: What programs may read, write and start.
        stop: Another thread sets this to end them.
        read_output: This gets the stdout of a program that fails, which no message shows.
        descriptors: Open files that programs inherit.
        secrets: Texts beside those in `env` that no message may show.
    """

    env: Mapping[str, str] = field(repr=False)
    folder: str = ""
    root: str | None = None
    deadline: Deadline = field(default_factory=Deadline)
    sandbox: Sandbox = field(default_factory=Sandbox.open)
    stop: threading.Event | None = None
    read_output: Callable[[bytes], None] | None = None
    descriptors: tuple[int, ...] = ()
    secrets: tuple[str, ...] = field(default=(), repr=False)

    @classmethod
    def current(cls) -> Context:
        """The one that is `active` in this thread, or else that of the process."""
        return _ACTIVE.get(None) or cls(dict(os.environ))

    @contextmanager
    def active(self) -> Iterator[Context]:
        """Make the public render functions use this context, in this thread alone."""
        token = _ACTIVE.set(self)
        try:
            yield self
        finally:
            _ACTIVE.reset(token)

    def with_env(self, changes: Environment | None) -> Context:
        merged = {**self.env, **(changes or {})}
        return self.replace(env={name: text for name, text in merged.items() if text is not None})

    def path(self, relative: str | os.PathLike[str]) -> str:
        """A path from `folder`, as this process has to spell it."""
        return os.path.join(self.folder, relative)

    def confined(self, relative: str) -> str:
        """The `path`, unless it or a link on its way leaves the `root`."""
        return confined(self.path(relative), self.root)

    def deadline_with(self, timeout: float | None) -> Deadline:
        return min(self.deadline, Deadline.after(timeout))


_ACTIVE: ContextVar[Context] = ContextVar("context")
