"""argparse, with errors that say what was probably meant."""

from __future__ import annotations

import argparse
import os
from typing import Any, NoReturn

from manifest_fixups._errors import ConfigError
from manifest_fixups.cli._subcommands import SUBCOMMANDS


class _Once(argparse.Action):
    """argparse would let a second value replace the first without a word."""

    def __call__(self, parser: Any, given: Any, value: Any, flag: str | None = None) -> None:
        if getattr(given, self.dest, value) != value:
            parser.error(f"{flag} is given twice, and takes one value; keep one")
        setattr(given, self.dest, value)


class Parser(argparse.ArgumentParser):
    """Flags that are not given stay absent, so that they do not hide a key of fixups.yaml."""

    def __init__(self, subcommand: str, usage: str, description: str, epilog: str = "") -> None:
        super().__init__(
            prog=f"manifest-fixups {subcommand}".strip(),
            usage=f"%(prog)s {usage}",
            description=description,
            epilog=epilog,
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
            formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, 2, 34, 100),
        )
        self.subcommand = subcommand
        self.register("action", None, _Once)

    def flags(self, argv: list[str], hint: str = "") -> dict[str, Any]:
        """The flags that were given. `hint` is the advice for an unknown one, failing a better."""
        parsed, unknown = self.parse_known_args(argv)
        if unknown:
            name = unknown[0].partition("=")[0]
            hint = self._likely_meaning(name) or hint
            hint = hint or ("a file goes after -f" if os.path.exists(name) else "")
            self.error(f"unknown argument {name!r}" + (f" ({hint})" if hint else ""))
        return vars(parsed)

    def error(self, message: str) -> NoReturn:
        raise ConfigError(f"{message}; see {self.prog} --help")

    def _likely_meaning(self, name: str) -> str | None:
        from difflib import get_close_matches

        if " " in name and name.startswith("-"):
            return f"write it as {name.replace(' ', '=', 1)}"
        if name in SUBCOMMANDS:
            return "a subcommand comes first"
        close = get_close_matches(name, self._option_string_actions, n=1, cutoff=0.7)
        return f"did you mean {close[0]}?" if close else None
