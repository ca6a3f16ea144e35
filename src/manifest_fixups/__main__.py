"""The command as a process of its own."""

import gc
import sys

from manifest_fixups.cli import main


def _run() -> None:
    # A run makes many objects and hardly any cycles, so frequent collections only cost time.
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()  # This spares the interpreter a last collection as it exits.
    sys.exit(status)


if __name__ == "__main__":
    _run()
