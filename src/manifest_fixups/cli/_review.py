"""`manifest-fixups review`."""

from dataclasses import replace

from manifest_fixups._formats.reviews import REVIEW_FORMATS
from manifest_fixups._formats.sync_report import SyncReport
from manifest_fixups._gitops.choices import Setup, pull_request_sandbox, user_context
from manifest_fixups._gitops.review.neighbours import REVIEW_RULES
from manifest_fixups._gitops.review.reviewing import review_change
from manifest_fixups._report import Report, progress_line
from manifest_fixups.cli._apps import add_app_flags, choices_from
from manifest_fixups.cli._check import checking_from
from manifest_fixups.cli._check_flags import add_check_flags
from manifest_fixups.cli._diff import add_failure_flag
from manifest_fixups.cli._flags import Parser, add_options, settings_from
from manifest_fixups.cli._outputs import Outputs, add_output_flags
from manifest_fixups.render._run.sandbox import Sandbox

_DESCRIPTION = """\
Say what the next sync of each app will do, once the working tree is merged into REF. The apps are
the checkout's Argo CD Applications, or else this folder's helmfile. Exits 1 for a new error, a
refused update, or a changed app that cannot be rendered."""


def run(argv: list[str]) -> int:
    report = Report()
    return report.run(lambda: _review(argv, report))


def make_parser() -> Parser:
    parser = Parser("review", "--base REF [flags] [-- helmfile arguments]", _DESCRIPTION)
    add = parser.add_argument
    add("--base", metavar="REF", required=True, help="The branch to merge into.")
    add_output_flags(parser, REVIEW_FORMATS)
    add_failure_flag(parser)
    add("--trust", action="store_true", help="Let the files run programs and read other files.")
    add_check_flags(parser)
    add_app_flags(parser)
    add_options(parser)
    return parser


def _review(argv: list[str], report: Report) -> int:
    cut = argv.index("--") if "--" in argv else len(argv)
    parser = make_parser()
    flags = parser.flags(argv[:cut], hint="helmfile's own arguments go after --")
    settings, outputs = settings_from(flags), Outputs.of(flags, REVIEW_FORMATS)
    checking = checking_from(flags, settings, REVIEW_RULES)
    choices = choices_from(flags, checking.cluster.cluster.version)
    choices, user = replace(choices, helmfile_args=argv[cut + 1 :]), user_context()
    sandbox = Sandbox.open() if flags.get("trust") else pull_request_sandbox(user, choices)
    with progress_line("Reading the repository") as progress:
        found = review_change(
            flags["base"],
            Setup.of(choices, user, sandbox),
            checking,
            shows_hints=flags.get("hints", False),
            namespace=flags.get("namespace"),
            progress=progress,
        )
    strict = ["warning"] if settings.strict else []
    result = SyncReport(found, ["immutable", *flags.get("fail_on", ()), *strict])
    outputs.write(lambda form: REVIEW_FORMATS[form](result))
    if not result.passes:
        report.say(result.verdict)
    return 0 if result.passes else 1
