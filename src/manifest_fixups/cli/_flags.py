"""Parses a command's flags, and turns them into Settings."""

from __future__ import annotations

import argparse
import os
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Literal, NoReturn, get_args

from manifest_fixups._errors import ConfigError
from manifest_fixups._report import quietly
from manifest_fixups._typos import nearest
from manifest_fixups.cli._subcommands import SUBCOMMANDS
from manifest_fixups.config._option import Option
from manifest_fixups.config._settings import OPTIONS, Settings


class _Once(argparse.Action):
    """Refuses a flag's second value, which argparse would silently let replace the first."""

    def __call__(self, parser: Any, given: Any, value: Any, flag: str | None = None) -> None:
        if getattr(given, self.dest, value) != value:
            parser.error(f"{flag} is given twice, and takes one value; keep one")
        setattr(given, self.dest, value)


class Parser(argparse.ArgumentParser):
    """A parser that leaves out the flags not given, so that they hide no key of fixups.yaml."""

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
        """Parse `argv` into the flags that were given. `hint` is advice for an unknown flag."""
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

        if " " in name and name.startswith("-"):
            return f"write it as {name.replace(' ', '=', 1)}"
        if name in SUBCOMMANDS:
            return "a subcommand comes first"
        close = nearest(name, self._option_string_actions)
        return f"did you mean {close}?" if close else None


def add_options(parser: Parser) -> None:
    """Add the options that are offered to the parser's command."""
    section = cache(parser.add_argument_group)
    for option in OPTIONS.values():
        if parser.subcommand in option.offer.commands:
            names = filter(None, (option.offer.short_flag, option.flag))
            section(option.offer.section).add_argument(
                *names, dest=option.name, **_keywords(option)
            )


def settings_from(flags: dict[str, Any]) -> Settings:
    given = {name: value for name, value in flags.items() if name in OPTIONS}
    for name in (name for name in given if OPTIONS[name].shape is Mapping):
        given[name] = _as_mapping(given[name], OPTIONS[name].flag)
    from_file: dict[str, Any] = {}
    if "config" in given:
        from manifest_fixups.config._file import read_file

        from_file, _ = quietly(lambda: read_file(given["config"], flags=given))
    settings = Settings(**{**from_file, **given})
    for name, value in given.items():
        if value and (needed := OPTIONS[name].offer.needs) and not getattr(settings, needed):
            raise ConfigError(f"{OPTIONS[name].flag} does nothing without {OPTIONS[needed].flag}")
    return settings


def _as_mapping(pairs: list[tuple[str, str]], flag: str) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for key, value in pairs:
        if mapping.setdefault(key, value) != value:
            raise ConfigError(f"{flag} gives {key} two values; keep one")
    return mapping


def _keywords(option: Option) -> dict[str, Any]:
    """Return the arguments of `add_argument` for an option, which follow from its type."""
    shape, text = option.shape, option.offer.help
    if shape is bool:
        # Only a key of fixups.yaml needs a --no- form to override it.
        action = argparse.BooleanOptionalAction if option.offer.key else "store_true"
        return {"action": action, "help": f"{text} Default: on." if option.default else text}
    if shape is Sequence:
        return {"action": "append", "metavar": option.offer.metavar, "help": f"{text} Repeatable."}
    if shape is Mapping:
        metavar, text = option.offer.metavar or "KEY=VALUE", f"{text} Repeatable."
        return {"action": "append", "type": _key_and_value, "metavar": metavar, "help": text}
    text += f" Default: {option.default}" if option.default else ""
    if shape is Literal:
        return {"choices": get_args(option.value_type), "help": text}
    return {"type": shape, "metavar": option.offer.metavar, "help": text}


def _key_and_value(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError("write it as KEY=VALUE")
    return key, value
