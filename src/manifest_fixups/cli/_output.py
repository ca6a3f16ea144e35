"""What a command writes in the end, and where."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress

from manifest_fixups._errors import ConfigError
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


def refuse_to_overwrite(manifest: Manifest, settings: Settings) -> None:
    """The whole fixed stream may replace its input. Nothing else may replace what was read."""
    if settings.output == "-" or not os.path.isfile(settings.output):
        return
    read: set[str | int] = {os.fspath(path) for path in (settings.config, *settings.scopes) if path}
    if settings.diff or settings.stage:
        files = {resource.origin.file for resource in manifest}
        read |= {0 if name == "<stdin>" else name for name in files if name}
    for source in read:
        with suppress(OSError):
            if os.path.samestat(os.stat(source), os.stat(settings.output)):
                problem = "was read by this run, and -o would destroy it; write to another file"
                raise ConfigError(problem, file=settings.output)


def write(texts: Iterable[str], path: str) -> None:
    if path == "-":
        write_stdout(texts)
    else:
        write_file(path, texts)
