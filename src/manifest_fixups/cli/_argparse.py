"""A Parser's flags in argparse, which writes the help and explains mistakes."""

from __future__ import annotations

import argparse
import os

from manifest_fixups.cli import SUBCOMMANDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    from manifest_fixups.cli._parser import Parser


def build(declared: Parser) -> argparse.ArgumentParser:
    class Raising(argparse.ArgumentParser):
        def error(self, message: str) -> NoReturn:
            declared.error(message)

    parser = Raising(
        prog=declared.prog,
        usage=f"%(prog)s {declared.usage}",
        description=declared.description,
        epilog=declared.epilog,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
        # With a width given, argparse does not import shutil to ask for one.
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, 2, 34, 100),
    )
    parser.register("action", "switch", argparse.BooleanOptionalAction)
    parser.register("type", "pair", _key_and_value)
    for title, flags in declared.groups.items():
        group = parser.add_argument_group(title) if title else parser
        for names, options in flags:
            group.add_argument(*names, **options)
    return parser


def parse(declared: Parser, argv: list[str], hint: str = "") -> dict[str, Any]:
    parser = build(declared)
    parsed, unknown = parser.parse_known_args(argv)
    if unknown:
        from difflib import get_close_matches

        name = unknown[0].partition("=")[0]
        if " " in name and name.startswith("-"):
            hint = f"write it as {name.replace(' ', '=', 1)}"
        elif name in SUBCOMMANDS:
            hint = "a subcommand comes first"
        elif close := get_close_matches(name, parser._option_string_actions, n=1, cutoff=0.7):
            hint = f"did you mean {close[0]}?"
        elif os.path.exists(name):
            hint = hint or "a file goes after -f"
        declared.error(f"unknown argument {name!r}" + (f" ({hint})" if hint else ""))
    return vars(parsed)


def _key_and_value(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError("write it as KEY=VALUE")
    return key, value
