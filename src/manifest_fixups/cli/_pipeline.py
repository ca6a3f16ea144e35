"""A manifest's way through a command: it is read, the steps run, and it is written."""

import os
from collections.abc import Callable

from manifest_fixups._errors import ConfigError, FixupError, OutputError
from manifest_fixups._model import Manifest
from manifest_fixups._model.runner import pair_up, run_in_place
from manifest_fixups._report import Report, quietly
from manifest_fixups.cli._output import refuse_to_overwrite, write_result
from manifest_fixups.config._pipeline import build_chain
from manifest_fixups.config._settings import Settings


def read_fix_write(
    read: Callable[[], Manifest],
    settings: Settings,
    report: Report,
    write: Callable[[Manifest, Manifest | None, Settings], None] = write_result,
    bookkeeping: tuple[str, ...] = (),
) -> None:
    """`bookkeeping` is how the keys start of the annotations that our caller needs back."""
    if settings.stage and os.environ.get("ARGOCD_APP_NAME"):
        raise ConfigError("Argo CD would prune the half that --stage leaves out; use --sync-plan")
    chain = build_chain(settings)
    manifest = read()
    refuse_to_overwrite(manifest, settings)
    # Without a copy, each document's old text is freed as soon as a step has replaced it.
    original = manifest.copy() if settings.diff or bookkeeping else None
    # Helm calls us even for a chart that has only crds/, where no step has anything to aim at.
    if manifest or settings.allow_empty:
        quietly(lambda: run_in_place(manifest, chain, settings.explain))
    if settings.output_dir and settings.hooks == "install" and any(each.hooks for each in manifest):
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
    """A step that replaces all annotations must not take our caller's bookkeeping with them."""
    for original, resource in pair_up(before, after):
        if original and resource:
            for key, value in original.annotations.items():
                if key.startswith(prefixes) and key not in resource.annotations:
                    resource.set_annotation(key, value)
