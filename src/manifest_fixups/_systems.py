"""Tells whether this operating system can run renderers."""

import signal

# On Windows, programs cannot be confined, timed out and cleaned up after as they are elsewhere.
IS_POSIX = hasattr(signal, "SIGKILL")
NOT_ON_WINDOWS = "does not work on Windows; use Linux, macOS or WSL"
