"""Standard input, and what is finally written."""

from __future__ import annotations

import os
import sys

from manifest_fixups._errors import ConfigError, FixupError
from manifest_fixups._guards import quietly
from manifest_fixups._model.dumping import pieces, write_file, write_stdout
from manifest_fixups._model.loading import load
from manifest_fixups._model.manifest import pair_up

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import IO, Any

    from manifest_fixups._model.manifest import Manifest, Transform
    from manifest_fixups._report import Report
    from manifest_fixups.cli._parser import Parser


def standard_input(parser: Parser) -> IO[bytes]:
    if sys.stdin is None or sys.stdin.isatty():
        raise ConfigError(f"no input; pipe a stream in, or name a file\n\n{parser.format_help()}")
    return sys.stdin.buffer


def read_input(parser: Parser, flags: dict[str, Any], allow_empty: bool) -> Manifest:
    sources = [standard_input(parser) if s == "-" else s for s in flags.get("filename", ["-"])]
    return load(*sources, allow_empty=allow_empty)


def fix(
    manifest: Manifest, chain: list[Transform], flags: dict[str, Any], report: Report
) -> Manifest:
    """Run the chain, and say what there is to say about it."""
    fixed = quietly(lambda: manifest.apply(*chain, explain=bool(flags.get("explain"))))
    step = None
    for change in dict.fromkeys(fixed.changes):  # namespaces may be injected more than once
        if change.transform != step:
            report.say(step := change.transform)
        report.say(f"  {change}")
    report.warnings(fixed)
    if flags.get("strict") and fixed.warnings:
        raise FixupError("--strict makes the warnings above fatal")
    return fixed


def deliver(original: Manifest, fixed: Manifest, flags: dict[str, Any]) -> None:
    if stage := flags.get("stage"):
        original, fixed = (each.stages()[stage == "rest"] for each in (original, fixed))
    if not flags.get("diff"):
        write(pieces(fixed), flags)
        return
    from manifest_fixups.cli._diff import diff

    to_terminal = flags.get("output", "-") == "-" and sys.stdout is not None and sys.stdout.isatty()
    write(list(diff(original, fixed, to_terminal and not os.environ.get("NO_COLOR"))), flags)


def write(texts: Iterable[str], flags: dict[str, Any]) -> None:
    if flags.get("output", "-") == "-":
        write_stdout(texts)
    else:
        write_file(flags["output"], texts)


def restore_annotations(before: Manifest, after: Manifest, prefixes: tuple[str, ...]) -> None:
    """A step that replaces all annotations must not take our caller's bookkeeping with them."""
    for original, resource in pair_up(before, after):
        if original and resource:
            for key, value in original.annotations.items():
                if key.startswith(prefixes) and key not in resource.annotations:
                    resource.set_annotation(key, value)
