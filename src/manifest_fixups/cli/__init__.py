"""The `manifest-fixups` command."""

from __future__ import annotations

import sys
from importlib import import_module

from manifest_fixups._errors import ConfigError
from manifest_fixups._systems import IS_POSIX, NOT_ON_WINDOWS
from manifest_fixups.cli._subcommands import ON_ANY_SYSTEM, SUBCOMMANDS

__all__ = ["main"]


def main(argv: list[str] | None = None) -> int:
    """Run the command `argv`. Returns 0, 1 for bad input or a failed step, or 2 for bad usage."""
    arguments = sys.argv[1:] if argv is None else list(argv)
    subcommand = arguments.pop(0) if arguments and arguments[0] in SUBCOMMANDS else ""
    if not (IS_POSIX or subcommand in ON_ANY_SYSTEM):
        print(f"manifest-fixups: error: `{subcommand}` {NOT_ON_WINDOWS}", file=sys.stderr)
        return 2
    try:
        module = import_module(f"{__name__}.{SUBCOMMANDS.get(subcommand, '_filter')}")
        return int(module.run(arguments))
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 141
