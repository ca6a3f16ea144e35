"""Ends all that a program started.

A process group of its own would be simpler, but then a signal to this one's group, which is how
Argo CD and a terminal stop a plugin, would not reach the program.
"""

from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import suppress

# Inherited by every descendant, so that one whose parent has ended is still found.
MARK = "MANIFEST_FIXUPS_INTERNAL_RUN"


def kill(process: subprocess.Popen[bytes], mark: str) -> None:
    """Kill a `process`, its descendants, and every process whose MARK is `mark`."""
    found: set[int] = set()
    # Stop each first, so that none can start another or lose its place in the tree meanwhile.
    while more := _family(process, mark, found) - found:
        _signal(more, signal.SIGSTOP)
        found |= more
    _signal(found, signal.SIGKILL)
    process.kill()


def waited_for(process: subprocess.Popen[bytes]) -> list[str]:
    """Return the names of the programs that a process is waiting for, without their arguments."""
    children: dict[int, list[int]] = {}
    for pid, parent, _ in _processes():
        children.setdefault(parent, []).append(pid)
    names, waiting = set(), list(children.get(process.pid, ()))
    for pid in waiting:
        waiting += children.get(pid, ())
        with suppress(OSError), open(f"/proc/{pid}/comm", errors="replace") as name:
            if pid not in children:
                names.add(name.read().strip())
    return sorted(names)


def _family(process: subprocess.Popen[bytes], mark: str, known: set[int]) -> set[int]:
    roots = known | ({process.pid} if process.poll() is None else set())
    entry = os.fsencode(f"{MARK}={mark}")
    return roots | {
        pid for pid, parent, environment in _processes() if parent in roots or entry in environment
    }


def _processes() -> Iterator[tuple[int, int, list[bytes]]]:
    if not os.path.exists("/proc/self/stat"):
        with suppress(OSError):
            listing = subprocess.run(["ps", "-A", "-o", "pid=", "-o", "ppid="], capture_output=True)
            for pid, parent in map(bytes.split, listing.stdout.splitlines()):
                yield int(pid), int(parent), []
        return
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as status:
            parent = status.read().rpartition(b")")[2].split()[1]
            with open(f"/proc/{name}/environ", "rb") as environment:
                yield int(name), int(parent), environment.read().split(b"\0")


def _signal(pids: set[int], number: int) -> None:
    for pid in pids:
        with suppress(OSError):
            os.kill(pid, number)
