"""The `manifest-fixups` command."""

from __future__ import annotations

import sys
from importlib import import_module

from manifest_fixups.cli._subcommands import SUBCOMMANDS

__all__ = ["main"]


def main(argv: list[str] | None = None) -> int:
    """Run the command `argv`. Returns 0, 1 for bad input or a failed step, or 2 for bad usage."""
    arguments = sys.argv[1:] if argv is None else list(argv)
    name = SUBCOMMANDS[arguments.pop(0)] if arguments and arguments[0] in SUBCOMMANDS else "_filter"
    try:
        return int(import_module(f"{__name__}.{name}").run(arguments))
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 141
