"""What a renderer, and every program that it starts, may read, write and run."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from manifest_fixups._errors import ConfigError

_LANDLOCK = os.path.join(os.path.dirname(__file__), "landlock.py")


@dataclass(frozen=True)
class Sandbox:
    """The limits of a render. Make one with `Sandbox.open` or `Sandbox.confined_to`.

    Args:
        readable: The only files and folders that may be read, or None for all.
        writable: The only places that may be written to, where `programs` are limited.
        programs: The only files and folders whose programs may be started, or None for all.
        is_enforced: The kernel holds programs to these limits. Where it cannot, a renderer has to
            check the files before it runs a program on them, or refuse.
    """

    readable: tuple[str, ...] | None
    writable: tuple[str, ...]
    programs: tuple[str, ...] | None
    is_enforced: bool

    @classmethod
    def open(cls) -> Sandbox:
        """Return the sandbox of files that are trusted, which limits nothing."""
        return cls(None, (), None, is_enforced=False)

    @classmethod
    def confined_to(
        cls,
        own: Iterable[str],
        readable: Iterable[str],
        programs: Iterable[str] | None = None,
        *,
        landlock: int = 2,
    ) -> Sandbox:
        """Return a sandbox that can write to its `own` folders, and read those and the `readable`.

        It is enforced from the given version of `landlock` on. The first version forbids moving a
        file to another folder, which Helm, git and kustomize all do.
        """
        from manifest_fixups.render._run.landlock import landlock_version

        own = tuple(own)
        is_enforced = sys.platform == "linux" and landlock_version() >= landlock
        allowed = None if programs is None else tuple(programs)
        return cls((*own, *readable), own, allowed, is_enforced)

    @property
    def is_open(self) -> bool:
        return self.readable is None

    @property
    def needs_checks(self) -> bool:
        """Whether it has limits that the kernel does not enforce."""
        return not (self.is_open or self.is_enforced)

    def also_reading(self, *paths: str) -> Sandbox:
        return self if self.readable is None else replace(self, readable=(*self.readable, *paths))

    def also_writing(self, folder: str) -> Sandbox:
        return replace(self.also_reading(folder), writable=(*self.writable, folder))

    def may_read(self, real_path: str) -> bool:
        if self.readable is None:
            return True
        roots = map(os.path.realpath, self.readable)
        return any(os.path.commonpath([root, real_path]) == root for root in roots)

    def refusal(self, problem: str, file: str | None = None) -> ConfigError:
        """Return the error for files that only the kernel could hold to the limits."""
        remedy = "set MANIFEST_FIXUPS_READABLE=/ if you trust every app"
        if self.programs is not None:
            remedy = "pass --trust if you trust the author"
        message = f"{problem}, and this system has no Landlock to confine that"
        return ConfigError(f"{message}; use Linux 5.19 or newer, or {remedy}", file=file)

    def command(self, argv: Sequence[str]) -> Sequence[str]:
        """Return the command that runs `argv` within the limits."""
        if not self.is_enforced:
            return argv
        rights = list(self.readable or ())
        if self.programs is not None:
            rights += [f"run:{path}" for path in (*self.programs, os.path.dirname(_LANDLOCK))]
            rights += [f"write:{path}" for path in (*self.writable, os.devnull)]
        return [sys.executable, "-I", "-S", _LANDLOCK, *rights, "--", *argv]
