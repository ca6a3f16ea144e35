"""Copies of a whole repository, for the programs that may read or write any file of it."""

import os
import shutil
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from queue import Empty, SimpleQueue

from manifest_fixups._gitops.tree import Tree, copy_files


class WholeCopies:
    """Lends each copy to one render at a time, so that a thousand apps need no thousand copies."""

    def __init__(self, new_folder: Callable[[], str]) -> None:
        self._new_folder = new_folder
        self._idle: dict[Tree, SimpleQueue[str]] = defaultdict(SimpleQueue)

    @contextmanager
    def borrowed(self, tree: Tree) -> Iterator[str]:
        """Yield the top of a copy, in which nothing is left of any earlier render."""
        try:
            _restore(tree, top := self._idle[tree].get_nowait())
        except (Empty, OSError, subprocess.CalledProcessError):
            copy_files(tree.folder, tree.files, top := self._new_folder())
        _set_to_now(Path(_stamp_of(top)))
        try:
            yield top
        finally:
            self._idle[tree].put(top)


def _stamp_of(top: str) -> str:
    """Return the file whose time says when a copy was last lent."""
    return f"{top}.lent"


def _set_to_now(stamp: Path) -> None:
    """Give a file the present time, and return once any later change would get a later one."""
    stamp.touch()
    now = stamp.stat().st_mtime_ns
    # A file system's clock moves in steps, mostly of a few milliseconds.
    while stamp.stat().st_ctime_ns <= now:
        time.sleep(0.001)
        os.utime(stamp, ns=(now, now))


def _restore(tree: Tree, top: str) -> None:
    """Copy each file or folder again that has changed since the copy was lent."""
    # This looks at every file for every app, which is too slow in Python.
    argv = ["find", top, "-cnewer", _stamp_of(top), "-print0", "-prune"]
    found = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, check=True).stdout
    for path in map(os.fsdecode, found.split(b"\0")[:-1]):
        if os.path.isdir(path) and not os.path.islink(path):
            shutil.rmtree(path)
        else:
            os.unlink(path)
        copy_files(tree.folder, tree.below(os.path.relpath(path, top)), top)
