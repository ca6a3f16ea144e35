"""The command as a process of its own."""

import gc
import sys

from manifest_fixups.cli import main


def _run() -> None:
    gc.set_threshold(200_000)  # it makes many objects, and hardly any cycles
    # Once it has freed a block this large, glibc reuses the memory of smaller ones instead of
    # asking the kernel anew for each document. The block's pages are never touched.
    bytes(8 << 20)
    if sys.argv[1:] != ["cmp", "discover"]:  # which reads no YAML
        from manifest_fixups._deferred_yaml import load_extension_alone

        load_extension_alone()
    status = main()
    gc.freeze()  # spares the interpreter a last collection as it exits
    sys.exit(status)


if __name__ == "__main__":
    _run()
