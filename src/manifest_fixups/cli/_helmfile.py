"""`manifest-fixups helmfile`."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from manifest_fixups import render
from manifest_fixups._guards import interruptibly
from manifest_fixups._report import Report, report_for
from manifest_fixups.cli import _flags, _streams
from manifest_fixups.cli._parser import Parser
from manifest_fixups.config._settings import build_chain
from manifest_fixups.render._process import DEFAULT_TIMEOUT

_DESCRIPTION = """\
Render the helmfile in this folder, with every object in its own release's namespace, and fix it.
-n is the namespace of a release that has none."""

_EXAMPLES = """\
examples:
  manifest-fixups helmfile --create-namespaces --instance platform
  manifest-fixups helmfile -n shop -- -f deploy/helmfile.yaml -e prod -l tier=web"""


def run(argv: list[str]) -> int:
    report = report_for(argv)
    return interruptibly(lambda: report.run(lambda: _render(argv, report)))


def _render(argv: list[str], report: Report) -> None:
    cut = argv.index("--") if "--" in argv else len(argv)
    parser = Parser("helmfile", "[flags] [-- helmfile arguments]", _DESCRIPTION, _EXAMPLES)
    add = parser.group("rendering")
    add("--helmfile-binary", metavar="PATH", help="default: $HELMFILE_BINARY, or helmfile")
    add("--helm-binary", metavar="PATH", help="default: $HELM_BINARY, the helmfile's, or helm")
    add("--timeout", type=float, metavar="SECONDS", help=f"default: {DEFAULT_TIMEOUT:g}; 0 is none")
    add("--skip-crds", action="store_true", help="leave out the charts' crds/ folders")
    _flags.add_fixup_flags(parser)
    flags = parser.flags(argv[:cut], hint="helmfile's own arguments go after --")
    if not flags.get("timeout", 0) >= 0:
        parser.error("--timeout cannot be negative")
    settings = _flags.settings_from({**flags, "per_release": True})
    chain = build_chain(settings)
    with _progress_line() as progress:
        manifest = render.helmfile(
            args=argv[cut + 1 :],
            namespace=settings.namespace,
            inject_namespaces=False,
            include_crds=not flags.get("skip_crds"),
            binary=flags.get("helmfile_binary") or os.environ.get("HELMFILE_BINARY") or "helmfile",
            helm_binary=flags.get("helm_binary") or os.environ.get("HELM_BINARY"),
            timeout=flags.get("timeout", DEFAULT_TIMEOUT),
            progress=progress,
            allow_empty=settings.allow_empty,
        )
    _streams.fix_and_write(manifest, chain, flags, report)


@contextmanager
def _progress_line() -> Iterator[Callable[[str], None] | None]:
    """On a terminal, helmfile's latest log line is shown in place, and wiped at the end."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield None
        return
    started = time.monotonic()
    width = (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1

    def show(line: str) -> None:
        if line.strip() and line.isprintable():
            text = f"[{time.monotonic() - started:.0f}s] {line}"[:width]
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)

    try:
        show("Reading the helmfile")
        yield show
    finally:
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)
