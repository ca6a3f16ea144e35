"""Starts a program that can read only the given paths, and so can none of its descendants.

This module is imported by itself, and imports the standard library alone. Its arguments are:

    PATH... [run:PATH]... [write:PATH]... -- PROGRAM ARGUMENT...

With any `run:` path it can run no other program, and with any `write:` path write nowhere else.

Landlock is the part of Linux that lets a process without privileges give up its own rights.
"""

import ctypes
import os
import struct
import sys

# These numbers are those of linux/landlock.h, and are the same on every architecture.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_FOR_VERSION = _PATH_BENEATH = 1
_EXECUTE, _READ_FILE, _READ_FOLDER, _MOVE_BETWEEN_FOLDERS = 1, 1 << 2, 1 << 3, 1 << 13
_WRITE_FILE, _TRUNCATE = 1 << 1, 1 << 14
_MAKE_AND_REMOVE = sum(1 << bit for bit in range(4, 13))
_NO_NEW_PRIVILEGES = 38


def landlock_version() -> int:
    """Return the version of Landlock that the kernel offers, or 0 where it offers none."""
    try:
        return _call("syscall", _CREATE_RULESET, 0, 0, _ASK_FOR_VERSION)
    except OSError:
        return 0


def _restrict_to(words: list[str]) -> None:
    version = landlock_version()
    to_read = _READ_FILE | _READ_FOLDER | (_MOVE_BETWEEN_FOLDERS if version >= 2 else 0)
    to_write = _WRITE_FILE | _MAKE_AND_REMOVE | (_TRUNCATE if version >= 3 else 0)
    handled = 0
    rights: list[tuple[str, int]] = []
    for word in words:
        sort, _, path = word.partition(":")
        granted = {"run": _EXECUTE, "write": to_write}.get(sort)
        rights.append((path, granted) if granted else (word, to_read))
        handled |= granted or to_read
    rules = _call("syscall", _CREATE_RULESET, struct.pack("Q", handled), 8, 0)
    for path, allowed in (right for right in rights if os.path.exists(right[0])):
        if not os.path.isdir(path):
            allowed &= _EXECUTE | _READ_FILE | _WRITE_FILE | _TRUNCATE
        rule = struct.pack("=Qi", allowed, os.open(path, os.O_PATH))
        _call("syscall", _ADD_RULE, rules, _PATH_BENEATH, rule, 0)
    _call("prctl", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    _call("syscall", _RESTRICT_SELF, rules, 0)


def _call(name: str, *arguments: int | bytes) -> int:
    words = [
        ctypes.c_long(argument) if isinstance(argument, int) else argument for argument in arguments
    ]
    result: int = getattr(ctypes.CDLL(None, use_errno=True), name)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def main(arguments: list[str]) -> None:
    import signal

    cut = arguments.index("--")
    argv = arguments[cut + 1 :]
    try:
        _restrict_to(arguments[:cut])
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that is inherited.
        os.execv(argv[0], argv)
    except OSError as error:
        sys.exit(f"{argv[0]} cannot be run: {error.strerror}")
