"""What is different when Helm itself runs the filter as its post-renderer."""

from __future__ import annotations

import os
import re
from functools import partial
from typing import Any

from manifest_fixups._model.dumping import pieces
from manifest_fixups._model.manifest import Manifest
from manifest_fixups._model.writing import write_stdout
from manifest_fixups._report import Report
from manifest_fixups.cli._flags import settings_from
from manifest_fixups.cli._input import read_input
from manifest_fixups.cli._parser import Parser
from manifest_fixups.cli._pipeline import read_fix_write
from manifest_fixups.kube._annotations import HELM_FILENAME


def post_render(parser: Parser, flags: dict[str, Any], report: Report) -> None:
    if flags.keys() & {"diff", "stage", "output_dir"} or flags.get("output", "-") != "-":
        parser.error("--diff, --stage, --output-dir and -o would give Helm a partial stream")
    if flags.get("namespace") == "":
        del flags["namespace"]  # helmfile passes this for a release that has no namespace.
    settings = settings_from(flags)
    bookkeeping = (HELM_FILENAME,) if settings.transforms else ()
    read = partial(read_input, parser, None, allow_empty=True)
    read_fix_write(read, settings, report, _answer, bookkeeping)


def _answer(fixed: Manifest, *_: object) -> None:
    # Helm 4 refuses an empty answer.
    write_stdout(pieces(fixed) if fixed else ["# No objects.\n"])


def is_helm_the_caller() -> bool:
    """Helm 3 sets no variable, so it is known by its name. Without /proc it is not recognised."""
    if os.environ.get("HELM_PLUGIN_NAME") == "manifest-fixups":
        return True
    try:
        with open(f"/proc/{os.getppid()}/comm", "rb") as name:
            caller = name.read()
    except OSError:
        return False
    return bool(re.fullmatch(rb"helm([-_.]?v?[0-9][0-9.]*)?\n", caller))
