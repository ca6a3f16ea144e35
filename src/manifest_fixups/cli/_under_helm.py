"""What is different when Helm itself runs the filter as its post-renderer."""

from __future__ import annotations

import os
import re

from manifest_fixups._kube.known import HELM_FILENAME
from manifest_fixups._model.dumping import pieces
from manifest_fixups.cli import _flags, _streams
from manifest_fixups.config._settings import build_chain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from manifest_fixups._report import Report
    from manifest_fixups.cli._parser import Parser


def post_render(parser: Parser, flags: dict[str, Any], report: Report) -> None:
    if flags.keys() & {"diff", "stage"} or flags.get("output", "-") != "-":
        parser.error("--diff, --stage and -o would give Helm a partial stream")
    if flags.get("namespace") == "":
        del flags["namespace"]  # helmfile's template, for a release that has no namespace
    settings = _flags.settings_from(flags)
    chain = build_chain(settings)
    # Helm calls us even for a chart that has only crds/, where no step has anything to aim at.
    manifest = _streams.read_input(parser, flags, allow_empty=True)
    steps = chain if manifest or settings.allow_empty else []
    _streams.fix(manifest, steps, flags, report, (HELM_FILENAME,) if settings.transforms else ())
    # Helm 4 refuses an empty answer.
    _streams.write(pieces(manifest) if manifest else ["# No objects.\n"], flags)


def is_helm_the_caller() -> bool:
    """Helm 3 sets no variable. Where its name cannot be seen either, we are only stricter."""
    if os.environ.get("HELM_PLUGIN_NAME") == "manifest-fixups":
        return True
    try:
        with open(f"/proc/{os.getppid()}/comm", "rb") as name:
            caller = name.read()
    except OSError:
        return False
    # The plain search spares other callers the compiling of a pattern.
    return b"helm" in caller and bool(re.fullmatch(rb"helm([-_.]?v?[0-9][0-9.]*)?\n", caller))
