"""`manifest-fixups models`."""

from manifest_fixups._data import dig
from manifest_fixups._errors import InputError
from manifest_fixups._model.typed.crd_source import models_source
from manifest_fixups._report import Report
from manifest_fixups.analysis import definitions
from manifest_fixups.cli._flags import Parser
from manifest_fixups.cli._pipeline import add_filename_flag, read_input, write

_DESCRIPTION = """\
Write pydantic models for the CRDs in the input, as a Python module for editors and type checkers.
They are the models that `typed()` builds at run time."""


def run(argv: list[str]) -> int:
    report = Report()
    return report.run(lambda: _write(argv))


def make_parser() -> Parser:
    parser = Parser("models", "[flags] [< STREAM]", _DESCRIPTION)
    add_filename_flag(parser)
    parser.add_argument("-o", "--output", metavar="FILE", help="Default: stdout")
    return parser


def _write(argv: list[str]) -> None:
    parser = make_parser()
    flags = parser.flags(argv)
    crds = [
        definition.read()
        for definition in definitions(read_input(parser, flags.get("filename"), True)).values()
    ]
    if not any(dig(crd, ("spec", "versions", 0)) for crd in crds):
        raise InputError("the input holds no CRD; for a chart's, render it with --include-crds")
    write([models_source(crds)], flags.get("output", "-"))
