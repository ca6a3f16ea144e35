"""`manifest-fixups helmfile`."""

from __future__ import annotations

import os

from manifest_fixups._model import Manifest
from manifest_fixups._report import Report, progress_line, report_for
from manifest_fixups.cli._flags import Parser, add_options, settings_from
from manifest_fixups.cli._pipeline import read_fix_write
from manifest_fixups.config._pipeline import for_helmfile, helmfile_options
from manifest_fixups.render._helmfile.source import HelmfileSource
from manifest_fixups.render._run.context import DEFAULT_TIMEOUT, Context, Programs

_DESCRIPTION = """\
Render the helmfile in this folder, with every object in its own release's namespace, and fix it.
-n is the namespace of a release that has none."""

_EXAMPLES = """\
examples:
  manifest-fixups helmfile --create-namespaces --sync-plan
  manifest-fixups helmfile -n shop -- -f deploy/helmfile.yaml -e prod -l tier=web"""


def run(argv: list[str]) -> int:
    report = report_for(argv)
    return report.run(lambda: _render(argv, report))


def make_parser() -> Parser:
    parser = Parser("helmfile", "[flags] [-- helmfile arguments]", _DESCRIPTION, _EXAMPLES)
    add = parser.add_argument_group("rendering").add_argument
    add("--helmfile-binary", metavar="PATH", help="Default: $HELMFILE_BINARY, or helmfile.")
    add("--helm-binary", metavar="PATH", help="Default: $HELM_BINARY, the helmfile's, or helm.")
    add(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help=f"End helmfile, and all that it started. Default: {DEFAULT_TIMEOUT:g}; 0 is never.",
    )
    add("--jobs", type=int, metavar="N", help="Render N releases at a time. Default: the cores.")
    add(
        "--cache",
        metavar="FOLDER",
        help="Keep each release's render, which may hold secrets, here.",
    )
    add("--skip-crds", action="store_true", help="Leave out the charts' crds/ folders.")
    add_options(parser)
    return parser


def _render(argv: list[str], report: Report) -> None:
    cut = argv.index("--") if "--" in argv else len(argv)
    parser = make_parser()
    flags = parser.flags(argv[:cut], hint="helmfile's own arguments go after --")
    if not flags.get("timeout", 0) >= 0:
        parser.error("--timeout cannot be negative")
    arguments, timeout = argv[cut + 1 :], flags.get("timeout", DEFAULT_TIMEOUT)
    helmfile = flags.get("helmfile_binary") or os.environ.get("HELMFILE_BINARY") or "helmfile"
    helm = flags.get("helm_binary") or os.environ.get("HELM_BINARY")
    context = Context.of_user(programs=Programs(helmfile=helmfile, timeout=timeout))
    settings = settings_from(flags)
    settings = for_helmfile(settings, namespace_was_given=settings.namespace is not None)

    def read() -> Manifest:
        with progress_line("Reading the helmfile") as progress:
            source = HelmfileSource(
                args=arguments,
                include_crds=not flags.get("skip_crds"),
                helm_binary=helm,
                progress=progress,
                jobs=flags.get("jobs"),
                cache=flags.get("cache"),
                allow_empty=settings.allow_empty,
                **helmfile_options(settings),
            )
            return source.render(context)

    read_fix_write(read, settings, report)
