"""A manifest's way through a command: it is read, the transforms run, and it is written."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import IO

from manifest_fixups._errors import ConfigError, FixupError, OutputError
from manifest_fixups._model import Manifest, Transform, load
from manifest_fixups._model.output import pieces, write_file, write_stdout
from manifest_fixups._model.runner import pair_up, run_in_place
from manifest_fixups._report import Report, quietly
from manifest_fixups.cli._flags import Parser
from manifest_fixups.config._pipeline import build_chain
from manifest_fixups.config._settings import Settings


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


def with_own_transforms(settings: Settings, own: Sequence[Transform]) -> Settings:
    return settings.replace(transforms=(*own, *settings.transforms)) if own else settings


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
    """Fail if the output would replace an input with anything but the whole fixed stream."""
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
            "--output-dir needs a folder, and cannot be used with -o, --diff and --stage"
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


def read_fix_write(
    read: Callable[[], Manifest],
    settings: Settings,
    report: Report,
    write: Callable[[Manifest, Manifest | None, Settings], None] = write_result,
    bookkeeping: tuple[str, ...] = (),
) -> None:
    """Read a manifest, run the transforms of the `settings`, and write the result.

    `bookkeeping` has the prefixes of the annotations that the calling program needs back.
    """
    if settings.stage and os.environ.get("ARGOCD_APP_NAME"):
        raise ConfigError("Argo CD would prune the half that --stage leaves out; use --sync-plan")
    chain = build_chain(settings)
    manifest = read()
    refuse_to_overwrite(manifest, settings)
    # Without a copy, each document's old text is freed as soon as a step has replaced it.
    original = manifest.copy() if settings.diff or bookkeeping else None
    # Helm calls it even for a chart that has only crds/, where no step has anything to aim at.
    if manifest or settings.allow_empty:
        quietly(lambda: run_in_place(manifest, chain, settings.explain))
    if (
        settings.output_dir
        and settings.hooks == "install"
        and any(resource.hooks for resource in manifest)
    ):
        problem = "a folder keeps no order, so kubectl would not apply the hooks in theirs"
        raise OutputError(f"{problem}; write one file with -o, or pass --hooks keep")
    report.changes(manifest)
    report.warnings(manifest)
    if settings.strict and manifest.warnings:
        raise FixupError("--strict makes the warnings above fatal")
    if original and bookkeeping:
        _restore_annotations(original, manifest, bookkeeping)
    write(manifest, original, settings)


def _restore_annotations(before: Manifest, after: Manifest, prefixes: tuple[str, ...]) -> None:
    """Put back the annotations with these `prefixes` that a transform has removed."""
    for original, resource in pair_up(before, after):
        if original and resource:
            for key, value in original.annotations.items():
                if key.startswith(prefixes) and key not in resource.annotations:
                    resource.set_annotation(key, value)
