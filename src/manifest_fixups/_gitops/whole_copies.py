"""Copies of a whole repository, for the programs that may read or write any file of it."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import Empty, SimpleQueue

from manifest_fixups._gitops.tree import Tree, copy_files

_FOLDER = ()
# A file's inode, size and time of its last change, by its path. A folder has none of these.
_States = dict[str, tuple[int, ...]]


class WholeCopies:
    """Lends each copy to one render at a time, so that a thousand apps need no thousand copies."""

    def __init__(self, new_folder: Callable[[], str]) -> None:
        self._new_folder = new_folder
        self._idle: dict[Tree, SimpleQueue[tuple[str, _States]]] = defaultdict(SimpleQueue)

    @contextmanager
    def borrowed(self, tree: Tree) -> Iterator[str]:
        """Yield the top of a copy, in which nothing is left of any earlier render."""
        try:
            top, states = self._idle[tree].get_nowait()
            states = _restored(tree, top, states)
        except (Empty, OSError):
            copy_files(tree.folder, tree.files, top := self._new_folder())
            states = _states_in(top)
        try:
            yield top
        finally:
            self._idle[tree].put((top, states))


def _restored(tree: Tree, top: str, states: _States) -> _States:
    if (now := _states_in(top)) == states:
        return states
    # A folder's content sorts after it, and so is removed first.
    for name in sorted((name for name in now if now[name] != states.get(name)), reverse=True):
        (os.rmdir if now[name] == _FOLDER else os.unlink)(os.path.join(top, name))
    copy_files(tree.folder, (n for n in tree.files if now.get(n) != states.get(n)), top)
    return _states_in(top)


def _states_in(top: str) -> _States:
    states, waiting, start = _States(), [top], len(top) + 1
    for folder in waiting:
        for entry in os.scandir(folder):
            if entry.is_dir(follow_symlinks=False):
                states[entry.path[start:]] = _FOLDER
                waiting.append(entry.path)
            else:
                stat = entry.stat(follow_symlinks=False)
                states[entry.path[start:]] = stat.st_ino, stat.st_size, stat.st_ctime_ns
    return states
