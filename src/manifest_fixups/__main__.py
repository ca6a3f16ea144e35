"""The command as a process of its own."""

import gc
import sys

from manifest_fixups.cli import main


def _run() -> None:
    gc.set_threshold(200_000)  # it makes many objects, and hardly any cycles
    if sys.argv[1:] != ["cmp", "discover"]:  # which reads no YAML
        from manifest_fixups._deferred_yaml import load_extension_alone

        load_extension_alone()
    status = main()
    gc.freeze()  # spares the interpreter a last collection as it exits
    sys.exit(status)


if __name__ == "__main__":
    _run()
