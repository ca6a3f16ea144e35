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
    manifest: Manifest,
    chain: list[Transform],
    flags: dict[str, Any],
    report: Report,
    bookkeeping: tuple[str, ...] = (),
) -> None:
    """Run the chain, and say what there is to say about it.

    It runs in place, so that each document's old text is freed as it is replaced.
    `bookkeeping` is how the annotations start that our caller needs back.
    """
    before = manifest.copy() if bookkeeping else None
    quietly(lambda: manifest._apply_in_place(chain, explain=bool(flags.get("explain"))))
    step = None
    for change in dict.fromkeys(manifest.changes):  # namespaces may be injected more than once
        if change.transform != step:
            report.say(step := change.transform)
        report.say(f"  {change}")
    report.warnings(manifest)
    if flags.get("strict") and manifest.warnings:
        raise FixupError("--strict makes the warnings above fatal")
    if before:
        _restore_annotations(before, manifest, bookkeeping)


def fix_and_write(
    manifest: Manifest, chain: list[Transform], flags: dict[str, Any], report: Report
) -> None:
    def staged(whole: Manifest) -> Manifest:
        return whole.stages()[flags["stage"] == "rest"] if "stage" in flags else whole

    original = manifest.copy() if flags.get("diff") else None
    fix(manifest, chain, flags, report)
    if original is None:
        write(pieces(staged(manifest)), flags)
        return
    from manifest_fixups.cli._diff import diff

    to_terminal = flags.get("output", "-") == "-" and sys.stdout is not None and sys.stdout.isatty()
    coloured = to_terminal and not os.environ.get("NO_COLOR")
    write(list(diff(staged(original), staged(manifest), coloured)), flags)


def write(texts: Iterable[str], flags: dict[str, Any]) -> None:
    if flags.get("output", "-") == "-":
        write_stdout(texts)
    else:
        write_file(flags["output"], texts)


def _restore_annotations(before: Manifest, after: Manifest, prefixes: tuple[str, ...]) -> None:
    """A step that replaces all annotations must not take our caller's bookkeeping with them."""
    for original, resource in pair_up(before, after):
        if original and resource:
            for key, value in original.annotations.items():
                if key.startswith(prefixes) and key not in resource.annotations:
                    resource.set_annotation(key, value)
