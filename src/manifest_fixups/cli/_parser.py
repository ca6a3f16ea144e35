"""Collects a command's flags, and reads a command line that holds nothing but those.

Importing argparse and building its parser is a tenth of a small run, so that waits until it is
needed: for help, for a mistake, and for any spelling that is not handled here.
"""

from __future__ import annotations

from functools import partial

from manifest_fixups._errors import ConfigError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn, TypeAlias

    Flag: TypeAlias = tuple[tuple[str, ...], dict[str, Any]]


class Parser:
    """Flags that are not given stay absent, so that they do not hide a key of fixups.yaml."""

    def __init__(self, subcommand: str, usage: str, description: str, epilog: str = "") -> None:
        self.prog = f"manifest-fixups {subcommand}".strip()
        self.usage, self.description, self.epilog = usage, description, epilog
        self.groups: dict[str | None, list[Flag]] = {}

    def add(self, *names: str, group: str | None = None, **options: Any) -> None:
        """As argparse's `add_argument`. A "switch" action has a --no- form, and a "pair" is K=V."""
        self.groups.setdefault(group, []).append((names, options))

    def group(self, title: str) -> Callable[..., None]:
        return partial(self.add, group=title)

    def flags(self, argv: list[str], hint: str = "") -> dict[str, Any]:
        if (flags := self._plain_flags(argv)) is not None:
            return flags
        from manifest_fixups.cli._argparse import parse

        return parse(self, argv, hint)

    def format_help(self) -> str:
        from manifest_fixups.cli._argparse import build

        return build(self).format_help()

    def error(self, message: str) -> NoReturn:
        raise ConfigError(f"{message}; see {self.prog} --help")

    def _plain_flags(self, argv: list[str]) -> dict[str, Any] | None:
        declared = {
            name: flag for group in self.groups.values() for flag in group for name in flag[0]
        }
        flags: dict[str, Any] = {}
        arguments = iter(argv)
        for argument in arguments:
            name, equals, value = argument.partition("=")
            if name not in declared or (equals and not name.startswith("--")):
                return None
            names, options = declared[name]
            key = options.get("dest") or names[-1][2:].replace("-", "_")
            action = options.get("action")
            if action in ("store_true", "switch") and not equals:
                flags[key] = True
                continue
            value = value if equals else next(arguments, "--")
            if (
                action not in (None, "append")
                or "type" in options
                or (value.startswith("-") and value != "-")
                or value not in options.get("choices", [value])
            ):
                return None
            flags[key] = [*flags.get(key, ()), value] if action else value
        return flags
