"""`manifest-fixups krm`: a ResourceList in, a ResourceList out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from manifest_fixups._data import JsonObject, mapping_at
from manifest_fixups._errors import ConfigError, InputError
from manifest_fixups._model import Manifest, Transform, loads
from manifest_fixups._model.files import loads_data, read_text
from manifest_fixups._model.output import write_stdout
from manifest_fixups._report import Report, quietly
from manifest_fixups._yaml.items import list_of
from manifest_fixups._yaml.layout import Layout
from manifest_fixups._yaml.stream import split_text
from manifest_fixups._yaml.verified import rewrite
from manifest_fixups.cli._flags import Parser, add_options
from manifest_fixups.cli._pipeline import read_fix_write, standard_input, with_own_transforms
from manifest_fixups.config._file import read_settings
from manifest_fixups.config._settings import OPTIONS, Settings
from manifest_fixups.config._steps import FileContext
from manifest_fixups.config._validation import FileSource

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
    return report.run(lambda: run_function(argv, report))


def make_parser() -> Parser:
    parser = Parser("krm", "[flags] < RESOURCE_LIST", _DESCRIPTION)
    add_options(parser)
    return parser


def run_function(argv: list[str], report: Report, own: Sequence[Transform] = ()) -> None:
    parser = make_parser()
    flags = parser.flags(argv)
    text = read_text(standard_input(parser))
    # Like any List, a ResourceList is read as its items.
    manifest = loads(text, name="<stdin>", allow_empty=flags.get("allow_empty", False))
    layout = _resource_list(text)
    # kustomize keeps its own order whatever a function returns.
    settings = Settings(**{"order": "keep", **quietly(lambda: _configuration(layout)), **flags})
    settings = with_own_transforms(settings, own)
    origins = [resource.origin for resource in manifest]

    def answer(fixed: Manifest, *_: object) -> None:
        value = {**layout.value, "items": [resource.read() for resource in fixed]}
        # A splice cannot tell whose comments are whose once items have come, gone or moved.
        is_rearranged = [resource.origin for resource in fixed] != origins
        is_rebuilt = is_rearranged and layout.root.is_block
        text = list_of(value, [resource.text for resource in fixed]) if is_rebuilt else None
        write_stdout([text or rewrite(layout, value)])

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
    source = FileSource("<stdin>", layout)
    if isinstance(config, dict):
        is_config_map = config.get("kind") == "ConfigMap"
        config = {k: v for k, v in config.items() if k not in ("apiVersion", "kind", "metadata")}
        if is_config_map:
            config, at = _from_config_map(config, source), [*at, "data"]
        elif config.keys() == {"spec"}:
            config, at = config["spec"] or {}, [*at, "spec"]
    namespace = config.get("namespace") if isinstance(config, dict) else None
    return read_settings(config, source, tuple(at), FileContext("", None, namespace))


def _from_config_map(fields: JsonObject, source: FileSource) -> JsonObject:
    """Read options from a ConfigMap, in which kpt passes every value as a string."""
    for key, value in fields.items():
        if value and key != "immutable" and not (key == "data" and isinstance(value, dict)):
            problem = "a ConfigMap's options must be the keys of a mapping under data"
            raise source.error(("functionConfig", key), problem)
    texts = {option.key for option in OPTIONS.values() if option.shape is str}
    config = dict(mapping_at(fields, "data"))
    for key, value in config.items():
        if key not in texts and isinstance(value, str):
            with source.blamed_on(("functionConfig", "data", key)):
                config[key], *further = loads_data(value) or [None]
                if further:
                    raise ConfigError(f"{key} holds several documents; join them into one")
    whole = config.pop("fixups.yaml", {})
    if not isinstance(whole, dict):
        problem = "fixups.yaml must hold a mapping of options, and it is empty or something else"
        raise source.error(("functionConfig", "data", "fixups.yaml"), problem)
    return {**whole, **config}
