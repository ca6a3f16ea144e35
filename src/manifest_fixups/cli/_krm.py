"""`manifest-fixups krm`: a ResourceList in, a ResourceList out."""

from __future__ import annotations

from typing import Any

from manifest_fixups._errors import InputError
from manifest_fixups._guards import quietly
from manifest_fixups._model.files import read_text
from manifest_fixups._model.loading import loads
from manifest_fixups._model.manifest import Manifest
from manifest_fixups._model.values import loads_data
from manifest_fixups._model.writing import write_stdout
from manifest_fixups._report import Report
from manifest_fixups._yaml.layout import Layout
from manifest_fixups._yaml.rewrite import rewrite
from manifest_fixups._yaml.split import split_text
from manifest_fixups.cli._flags import add_options
from manifest_fixups.cli._input import standard_input
from manifest_fixups.cli._parser import Parser
from manifest_fixups.cli._pipeline import read_fix_write
from manifest_fixups.config._file import read_settings
from manifest_fixups.config._settings import OPTIONS, Settings
from manifest_fixups.config._validation import Source
from manifest_fixups.config._written import Context
from manifest_fixups.kube import mapping_at

_DESCRIPTION = """\
Run as a KRM function. The functionConfig holds the keys of fixups.yaml, under spec or beside kind.
It may also be a ConfigMap with those keys, or with the whole file under the key fixups.yaml.
kustomize needs both --enable-alpha-plugins and --enable-exec, or it skips the function."""

# Without these, kustomize loses hash suffixes and name references.
_BOOKKEEPING = (
    "config.kubernetes.io/",
    "config.k8s.io/",
    "internal.config.kubernetes.io/",
    "kustomize.config.k8s.io/",
)


def run(argv: list[str]) -> int:
    report = Report()
    return report.run(lambda: _function(argv, report))


def make_parser() -> Parser:
    parser = Parser("krm", "[flags] < RESOURCE_LIST", _DESCRIPTION)
    add_options(parser)
    return parser


def _function(argv: list[str], report: Report) -> None:
    parser = make_parser()
    flags = parser.flags(argv)
    text = read_text(standard_input(parser))
    # Like any List, a ResourceList is read as its items.
    manifest = loads(text, name="<stdin>", allow_empty=flags.get("allow_empty", False))
    layout = _resource_list(text)
    # kustomize keeps its own order whatever a function returns.
    settings = Settings(**{"order": "keep", **quietly(lambda: _configuration(layout)), **flags})

    def answer(fixed: Manifest, *_: object) -> None:
        write_stdout([rewrite(layout, {**layout.value, "items": [r.read() for r in fixed]})])

    read_fix_write(lambda: manifest, settings, report, answer, _BOOKKEEPING)


def _resource_list(text: str) -> Layout:
    layouts = [Layout(document.removesuffix("\n") + "\n") for _, document, _ in split_text(text)]
    layouts = [layout for layout in layouts if layout.value is not None]
    if (
        len(layouts) != 1
        or layouts[0].value["kind"] != "ResourceList"
        or "items" not in layouts[0].value
    ):
        raise InputError(
            "must be one ResourceList; for a plain stream, leave out `krm`", file="<stdin>"
        )
    return layouts[0]


def _configuration(layout: Layout) -> dict[str, Any]:
    config, at = layout.value.get("functionConfig") or {}, ["functionConfig"]
    if isinstance(config, dict) and config.get("kind") == "ConfigMap":
        config, at = _from_config_map(mapping_at(config, "data")), [*at, "data"]
    elif isinstance(config, dict):
        config = {k: v for k, v in config.items() if k not in ("apiVersion", "kind", "metadata")}
        if config.keys() == {"spec"}:
            config, at = config["spec"] or {}, [*at, "spec"]
    namespace = config.get("namespace") if isinstance(config, dict) else None
    return read_settings(config, Source("<stdin>", layout), tuple(at), Context("", None, namespace))


def _from_config_map(data: dict[str, Any]) -> dict[str, Any]:
    """kpt passes every value as a string, so those of other options are read as YAML."""
    texts = {each.key for each in OPTIONS.values() if each.shape is str}
    config = {
        key: value
        if key in texts or not isinstance(value, str)
        else next(iter(loads_data(value)), None)
        for key, value in data.items()
    }
    whole = mapping_at(config, "fixups.yaml")
    if whole:
        del config["fixups.yaml"]
    return {**whole, **config}
