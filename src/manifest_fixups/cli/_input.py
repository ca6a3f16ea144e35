"""Where a command reads its stream."""

import sys
from collections.abc import Sequence
from typing import IO

from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Manifest, load
from manifest_fixups.cli._parser import Parser


def add_filename_flag(parser: Parser) -> None:
    parser.add_argument(
        "-f",
        "--filename",
        action="append",
        metavar="PATH",
        help="Read this file or folder instead of stdin, which is `-`. Repeatable.",
    )


def read_input(parser: Parser, paths: Sequence[str] | None, allow_empty: bool) -> Manifest:
    sources = [standard_input(parser) if path == "-" else path for path in paths or ["-"]]
    return load(*sources, allow_empty=allow_empty)


def standard_input(parser: Parser) -> IO[bytes]:
    if sys.stdin is None or sys.stdin.isatty():
        raise ConfigError(f"no input; pipe a stream in, or name a file\n\n{parser.format_help()}")
    return sys.stdin.buffer
