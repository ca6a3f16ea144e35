"""`manifest-fixups diff`."""

import re
import sys
from collections.abc import Iterable

from manifest_fixups._formats.diffs import DIFF_FORMATS, ignore_differences
from manifest_fixups._formats.sync_report import FAILURES, SyncReport
from manifest_fixups._model import Manifest, Origin, Resource
from manifest_fixups._model.files import manifest_files, read_text
from manifest_fixups._model.loading import Loader
from manifest_fixups._report import Report
from manifest_fixups.analysis import duplicates
from manifest_fixups.analysis._diff.objects import diff
from manifest_fixups.cli._check_flags import add_version_flags, cluster_from
from manifest_fixups.cli._flags import Parser, add_options, settings_from
from manifest_fixups.cli._outputs import Outputs, add_output_flags
from manifest_fixups.config._pipeline import applier_of

_DESCRIPTION = """\
Say what a sync from one render to another would add, change and prune, what would be refused or
recreated, and which data would be lost. The values of Secrets are masked."""
_FORMATS = (*DIFF_FORMATS, "ignore-differences")


def add_failure_flag(parser: Parser) -> None:
    text = "Exit 1 if there is one. Repeatable."
    parser.add_argument("--fail-on", action="append", choices=FAILURES, help=text)


def run(argv: list[str]) -> int:
    report = Report()
    return report.run(lambda: _compare(argv, report))


def make_parser() -> Parser:
    parser = Parser("diff", "OLD NEW [flags]", _DESCRIPTION)
    add = parser.add_argument
    add("old", metavar="OLD", help="A file or a folder, or - for stdin. It may be empty.")
    add("new", metavar="NEW", help="The same for the render that is to be synced.")
    add_output_flags(parser, _FORMATS)
    add_failure_flag(parser)
    add_version_flags(parser)
    add_options(parser)
    return parser


def _compare(argv: list[str], report: Report) -> int:
    parser = make_parser()
    flags = parser.flags(argv)
    if flags["old"] == flags["new"] == "-":
        parser.error("only one of OLD and NEW can be stdin")
    settings = settings_from(flags)
    outputs = Outputs.of(flags, _FORMATS, inputs=(flags["old"], flags["new"]))
    applier, cluster = applier_of(settings), cluster_from(flags, settings)
    old, new = _read(flags["old"]), _read(flags["new"])
    for side in (old, new):
        _warn_of_twins(side)
    found = diff(
        old,
        new,
        namespace=settings.namespace,
        applied_by=applier.tool,
        sync_options=applier.sync_options,
        kube_version=cluster.version,
        feature_gates=dict(cluster.feature_gates),
    )
    if "ignore-differences" in outputs.formats and (
        unpaired := sum(change.action != "changed" for change in found)
    ):
        new.warn(
            f"objects on one side only: {unpaired}. ignoreDifferences cannot cover them, so give"
            " them names that are not random; `--format text` lists them"
        )
    report.warnings(old)
    report.warnings(new)
    result = SyncReport.of_diff(found, flags.get("fail_on", ()))

    def text_in(form: str) -> Iterable[str]:
        return (
            DIFF_FORMATS[form](result) if form in DIFF_FORMATS else ignore_differences(found, new)
        )

    # Scripts test for an empty stdout. A page is for people, to whom an empty one looks broken.
    outputs.write(text_in, prints=bool(found) or outputs.stdout == "html")
    return 0 if result.passes else 1


def _warn_of_twins(manifest: Manifest) -> None:
    """Warn of objects with one identity that cannot be told apart by their file or hooks."""
    groups: dict[object, list[Resource]] = {}
    for obj in manifest:
        groups.setdefault((obj.origin.file, frozenset(obj.hooks)), []).append(obj)
    for group in groups.values():
        for resource, problem in duplicates(group):
            manifest.warn(f"{problem}; only the last one is compared", resource)


def _read(path: str) -> Manifest:
    """Read one side of a diff, in which an object may start on its separator's line."""
    loader, respelt = Loader(), 0
    for name in manifest_files(path):
        text, count = re.subn(
            r"(?m)^--- +(?=\{)", "---\n", read_text(sys.stdin.buffer if name == "-" else name)
        )
        loader.read([text], Origin("<stdin>" if name == "-" else name))
        respelt += count
    manifest = loader.finish(True, path)
    if respelt:
        manifest.warn(f"{path} has an object on the line of a '---', which kubectl refuses")
    return manifest
