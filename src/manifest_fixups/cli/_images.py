"""`manifest-fixups images`."""

import json

from manifest_fixups import kube
from manifest_fixups._model.writing import write_stdout
from manifest_fixups._report import Report
from manifest_fixups.cli._flags import add_options, settings_from
from manifest_fixups.cli._input import add_filename_flag, read_input
from manifest_fixups.cli._parser import Parser

_DESCRIPTION = "Print the full name of every image in a stream, sorted, once each."


def run(argv: list[str]) -> int:
    report = Report()
    return report.run(lambda: _list(argv, report))


def make_parser() -> Parser:
    parser = Parser("images", "[flags] [< STREAM]", _DESCRIPTION)
    add_filename_flag(parser)
    text = "`json` has an entry for each place, with its object and path. Default: text"
    parser.add_argument("--format", choices=("text", "json"), help=text)
    add_options(parser)
    return parser


def _list(argv: list[str], report: Report) -> None:
    parser = make_parser()
    flags = parser.flags(argv)
    manifest = read_input(parser, flags.get("filename"), settings_from(flags).allow_empty)
    entries = []
    for resource in (each for each in manifest if kube.may_hold_pods(each.group_kind)):
        for field in kube.image_fields(resource.read()):
            image, path = kube.ImageName.parse(field.image), kube.pointer(field.path)
            if image.is_complete:
                full = str(kube.ImageName(image.full_name, image.tag, image.digest))
                place = {"resource": str(resource), "namespace": resource.namespace, "path": path}
                entries.append({"image": full, **place})
            elif field.image:
                manifest.warn(f"{path} is not listed, since it is filled in later", resource)
    report.warnings(manifest)
    if flags.get("format") == "json":
        entries.sort(key=lambda entry: str(entry["image"]))
        write_stdout([json.dumps(entries, indent=2), "\n"])
    else:
        write_stdout(f"{image}\n" for image in sorted({str(entry["image"]) for entry in entries}))
