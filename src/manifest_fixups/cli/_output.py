"""What a command writes in the end, and where."""

import os
from collections.abc import Iterable
from contextlib import suppress

from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Manifest
from manifest_fixups._model.output import pieces, write_file, write_stdout
from manifest_fixups.config._settings import Settings


def write_result(fixed: Manifest, original: Manifest | None, settings: Settings) -> None:
    def staged(whole: Manifest) -> Manifest:
        if not settings.stage:
            return whole
        definitions, rest = whole.stages()
        return rest if settings.stage == "rest" else definitions

    if settings.output_dir is not None:
        from manifest_fixups._model.output_folder import dump_folder

        dump_folder(fixed, settings.output_dir, with_secrets=settings.with_secrets)
    elif not settings.diff or original is None:
        write(pieces(staged(fixed)), settings.output)
    else:
        from manifest_fixups._formats.changes import preview
        from manifest_fixups._formats.lines import for_display

        lines = preview(staged(original), staged(fixed))
        write(list(for_display(lines, settings.output)), settings.output)


def refuse_to_overwrite(manifest: Manifest, settings: Settings) -> None:
    """The whole fixed stream may replace its input. Nothing else may replace what was read."""
    if settings.output_dir is not None:
        _refuse_the_folder(manifest, settings, settings.output_dir)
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


def _refuse_the_folder(manifest: Manifest, settings: Settings, folder: str) -> None:
    if settings.diff or settings.stage or settings.output != "-" or not folder:
        raise ConfigError(
            "--output-dir needs a folder, and goes with none of -o, --diff and --stage"
        )
    for name in {resource.origin.file or "" for resource in manifest}:
        if os.path.isfile(name) and os.path.dirname(os.path.realpath(name)) == os.path.realpath(
            folder
        ):
            problem = "was read by this run, and is in the --output-dir; write to another folder"
            raise ConfigError(problem, file=name)


def write(texts: Iterable[str], path: str) -> None:
    if path == "-":
        write_stdout(texts)
    else:
        write_file(path, texts)
