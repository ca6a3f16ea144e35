"""What a command writes in the end, and where."""

import os
import sys
from collections.abc import Iterable

from manifest_fixups._model.dumping import pieces
from manifest_fixups._model.manifest import Manifest
from manifest_fixups._model.writing import write_file, write_stdout
from manifest_fixups.config._settings import Settings


def write_result(fixed: Manifest, original: Manifest | None, settings: Settings) -> None:
    def staged(whole: Manifest) -> Manifest:
        return whole.stages()[settings.stage == "rest"] if settings.stage else whole

    if not settings.diff or original is None:
        write(pieces(staged(fixed)), settings.output)
        return
    from manifest_fixups.cli._diff import diff

    to_terminal = settings.output == "-" and sys.stdout is not None and sys.stdout.isatty()
    coloured = to_terminal and not os.environ.get("NO_COLOR")
    write(list(diff(staged(original), staged(fixed), coloured)), settings.output)


def write(texts: Iterable[str], path: str) -> None:
    if path == "-":
        write_stdout(texts)
    else:
        write_file(path, texts)
