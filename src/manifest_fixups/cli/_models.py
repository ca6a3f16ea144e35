"""`manifest-fixups models`."""

from manifest_fixups._data import dig
from manifest_fixups._errors import ConfigError, InputError
from manifest_fixups._model.typed.crd_source import models_source
from manifest_fixups._report import Report
from manifest_fixups.analysis import definitions
from manifest_fixups.cli._flags import Parser
from manifest_fixups.cli._pipeline import add_filename_flag, read_input, write
from manifest_fixups.kube._api.kinds import kind_name
from manifest_fixups.options import suggestion

_DESCRIPTION = """\
Write pydantic models for the CRDs in the input, as a Python module for editors and type checkers.
They are the models that `typed()` builds at run time."""


def run(argv: list[str]) -> int:
    report = Report()
    return report.run(lambda: _write(argv))


def make_parser() -> Parser:
    parser = Parser("models", "[flags] [< STREAM]", _DESCRIPTION)
    add_filename_flag(parser)
    text = "Only this kind, or with its group as in Cluster.postgresql.cnpg.io. Repeatable."
    parser.add_argument("--kind", action="append", metavar="KIND", help=text)
    parser.add_argument("-o", "--output", metavar="FILE", help="Default: stdout")
    return parser


def _write(argv: list[str]) -> None:
    parser = make_parser()
    flags = parser.flags(argv)
    found = definitions(read_input(parser, flags.get("filename"), True))
    names = {kind: {kind[1], kind_name(kind)} for kind in found}
    known = {name for own in names.values() for name in own}
    if unknown := [name for name in flags.get("kind", ()) if name not in known]:
        raise ConfigError(
            f"the input has no CRD of {unknown[0]!r}; {suggestion(unknown[0], known)}"
        )
    crds = [crd.read() for kind, crd in found.items() if names[kind] & {*flags.get("kind", known)}]
    if not any(dig(crd, ("spec", "versions", 0)) for crd in crds):
        raise InputError("the input holds no CRD; for a chart's, render it with --include-crds")
    write([models_source(crds)], flags.get("output", "-"))
