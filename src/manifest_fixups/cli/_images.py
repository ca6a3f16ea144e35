"""`manifest-fixups images`."""

import re
from collections.abc import Iterator

from manifest_fixups import kube
from manifest_fixups._data import JsonObject, JsonPath
from manifest_fixups._model import Resource
from manifest_fixups._model.output import write_stdout
from manifest_fixups._report import Report
from manifest_fixups._text import harmless_json
from manifest_fixups.cli._flags import Parser, add_options, settings_from
from manifest_fixups.cli._pipeline import add_filename_flag, read_input
from manifest_fixups.kube._pods.image_lookalikes import image_mentions, may_mention_images
from manifest_fixups.kube._pods.texts import has_encoded_texts, texts_of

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
    for resource in filter(_may_name_an_image, manifest):
        body = resource.read()
        fields = kube.image_fields(body)
        found = [(kube.ImageName.parse(field.image), field.path) for field in fields]
        doubtful = list(_bare_names(body))
        for mention in image_mentions(body, fields):
            # What a Secret holds may be anything, and is never printed.
            if mention.certain and resource.kind != "Secret":
                found.append((mention.image, mention.text.path))
            elif mention.certain or mention.image.tag or mention.image.digest:
                doubtful.append(mention.text.path)
        listed = {field.path for field in fields}
        for path in dict.fromkeys(path for path in doubtful if path not in listed):
            problem = f"{kube.pointer(path)} may name an image, and is not listed"
            manifest.warn(f"{problem}; if it does, copy that one by hand", resource)
        for image, path in found:
            if image.is_complete:
                full = str(kube.ImageName(image.full_name, image.tag, image.digest))
                holder = {"resource": str(resource), "namespace": resource.namespace}
                entries.append({"image": full, **holder, "path": kube.pointer(path)})
            elif str(image):
                problem = f"{kube.pointer(path)} is not listed, since it is filled in later"
                manifest.warn(problem, resource)
    report.warnings(manifest)
    if flags.get("format") == "json":
        entries.sort(key=lambda entry: str(entry["image"]))
        write_stdout([harmless_json(entries)])
    else:
        write_stdout(f"{image}\n" for image in sorted({str(entry["image"]) for entry in entries}))


def _bare_names(body: JsonObject) -> Iterator[JsonPath]:
    """Yield each place with a name such as shop/exporter, which a machine's disk has as well."""
    for text in texts_of(body):
        if text.plain_name.endswith("image") and re.fullmatch(r"[\w-]+/[\w./-]+", text.value):
            yield text.path


def _may_name_an_image(resource: Resource) -> bool:
    """Say whether a resource is worth reading for images. A CRD only has examples."""
    if kube.may_hold_pods(resource.group_kind) or has_encoded_texts(resource.group_kind):
        return True
    return resource.group_kind != kube.CRD and may_mention_images(resource.text)
