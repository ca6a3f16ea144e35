"""What is different when Helm itself runs the filter as its post-renderer."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Manifest, Transform
from manifest_fixups._model.output import pieces, write_stdout
from manifest_fixups._report import Report
from manifest_fixups.cli._flags import Parser, settings_from
from manifest_fixups.cli._pipeline import (
    read_fix_write,
    read_input,
    standard_input,
    with_own_transforms,
)
from manifest_fixups.config._settings import Settings
from manifest_fixups.kube._apply.annotations import HELM_FILENAME


def post_render(
    parser: Parser, flags: dict[str, Any], report: Report, own: Sequence[Transform]
) -> None:
    if flags.keys() & {"diff", "stage", "output_dir"} or flags.get("output", "-") != "-":
        parser.error("--diff, --stage, --output-dir and -o would give Helm a partial stream")
    if flags.get("namespace") == "":
        del flags["namespace"]  # helmfile passes this for a release that has no namespace.
    settings = _without_own_namespace(with_own_transforms(settings_from(flags), own))
    if "applied_by" not in flags and not settings.sync_plan and _is_helm_applying():
        settings = settings.replace(applied_by="helm")
    bookkeeping = (HELM_FILENAME,) if settings.transforms else ()
    read_fix_write(lambda: _read(parser), settings, report, _answer, bookkeeping)


def is_helm_the_caller() -> bool:
    """Say whether Helm runs this process. Helm 3 is recognised by its name, on Linux alone."""
    return _is_helm_4() or bool(re.fullmatch(r"helm([-_.]?v?[0-9][0-9.]*)?\n", _of_caller("comm")))


def _is_helm_applying() -> bool:
    words = _of_caller("cmdline").split("\0")
    return "template" not in words and ("install" in words or "upgrade" in words)


def own_plugin_name() -> str:
    """Return the name that the running script has as a plugin of Helm 4."""
    return re.sub(r"[^A-Za-z0-9_-]", "-", os.path.basename(sys.argv[0]).removesuffix(".py"))


def _is_helm_4() -> bool:
    return os.environ.get("HELM_PLUGIN_NAME") in ("manifest-fixups", own_plugin_name())


def _of_caller(name: str) -> str:
    with suppress(OSError), open(f"/proc/{os.getppid()}/{name}", errors="replace") as file:
        return file.read()
    return ""


def _without_own_namespace(settings: Settings) -> Settings:
    """Leave the release's namespace out of those to create, since Helm cannot adopt it."""
    if not settings.create_namespaces:
        return settings
    from manifest_fixups.render._run.flags import take_flag

    named, words = take_flag(_of_caller("cmdline").split("\0"), "-n", "--namespace")
    commands = [word for word in words if word in ("template", "install", "upgrade")]
    # Where Helm's arguments cannot be seen, the flag --namespace is the best guess.
    own = named or os.environ.get("HELM_NAMESPACE") or (None if commands else settings.namespace)
    if commands[:1] == ["template"] or not own or own in settings.skip_namespaces:
        return settings
    if not settings.protect_namespaces:
        raise ConfigError(
            f"Helm cannot create {own} from a post-renderer, and would delete it if an earlier"
            f" install has adopted it; pass --skip-namespace={own} if none has"
        )
    return settings.replace(skip_namespaces=(*settings.skip_namespaces, own))


def _read(parser: Parser) -> Manifest:
    if not _is_helm_4():
        return read_input(parser, None, allow_empty=True)
    from manifest_fixups.cli._helm_4 import read_from_helm_4

    return read_from_helm_4(standard_input(parser))


def _answer(fixed: Manifest, *_: object) -> None:
    # Helm 4 refuses an empty answer.
    write_stdout(pieces(fixed) if fixed else ["# No objects.\n"])
