"""`manifest-fixups krm`: a ResourceList in, a ResourceList out."""

from __future__ import annotations

from typing import Any

from manifest_fixups._errors import InputError
from manifest_fixups._guards import quietly
from manifest_fixups._model.dumping import write_stdout
from manifest_fixups._model.loading import loads, read_text
from manifest_fixups._report import Report
from manifest_fixups._yaml.layout import Layout
from manifest_fixups._yaml.rewrite import rewrite
from manifest_fixups._yaml.split import split_text
from manifest_fixups.cli import _streams
from manifest_fixups.cli._parser import Parser
from manifest_fixups.config._file import read_settings
from manifest_fixups.config._settings import Settings, build_chain
from manifest_fixups.config._steps import Context
from manifest_fixups.config._validation import Source

_DESCRIPTION = """\
Run as a KRM function. The functionConfig holds the keys of fixups.yaml, under spec or beside kind.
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


def _function(argv: list[str], report: Report) -> None:
    parser = Parser("krm", "[flags] < RESOURCE_LIST", _DESCRIPTION)
    parser.add("--allow-empty", action="store_true", help="accept a list without objects")
    parser.add("--strict", action="store_true", help="fail on warnings")
    flags = parser.flags(argv)
    allow_empty = bool(flags.get("allow_empty"))
    text = read_text(_streams.standard_input(parser))
    manifest = loads(text, name="<stdin>", allow_empty=allow_empty)  # flattens it, as any List
    layout = _resource_list(text)
    # kustomize keeps its own order whatever a function returns.
    settings = Settings(
        **{"order": "keep", **quietly(lambda: _configuration(layout))}, allow_empty=allow_empty
    )
    _streams.fix(manifest, build_chain(settings), flags, report, _BOOKKEEPING)
    write_stdout([rewrite(layout, {**layout.value, "items": [r.read() for r in manifest]})])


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
    if isinstance(config, dict):
        config = {k: v for k, v in config.items() if k not in ("apiVersion", "kind", "metadata")}
        if config.keys() == {"spec"}:
            config, at = config["spec"] or {}, [*at, "spec"]
    namespace = config.get("namespace") if isinstance(config, dict) else None
    return read_settings(config, Source("<stdin>", layout), tuple(at), Context("", None, namespace))
