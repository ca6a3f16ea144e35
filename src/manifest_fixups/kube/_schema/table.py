"""The generated table of Kubernetes' own types, parsed one type at a time.

A type has `fields`, and may have `required`. A field's shape is a scalar's name, another type's
name, which has dots in it, or a mapping with `enum`, with `map`, or with `list` and maybe `keys`.
"""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from manifest_fixups._data import JsonObject, JsonValue
from manifest_fixups.kube._api import SAME_FIELDS

OBJECT_META = "meta.v1.ObjectMeta"


def type_of(api_version: str, kind: str) -> str | None:
    """The name of the kind's type, or None if the table lacks it."""
    if api_version in SAME_FIELDS:
        api_version = f"{api_version.partition('/')[0]}/{SAME_FIELDS[api_version]}"
    key = f"{api_version}/{kind}"
    return str(json.loads(_rows()[key])) if key in _rows() else None


@cache
def named_type(name: str) -> JsonObject:
    found: JsonObject = json.loads(_rows()[name])
    return found


def table_version() -> str:
    """The release that the table was generated from, such as 1.34."""
    return str(json.loads(_rows()["version"])).removeprefix("v").rpartition(".")[0]


def all_kinds() -> list[tuple[str, str]]:
    """The apiVersion and the kind of each."""
    return [key.rpartition("/")[::2] for key in _rows() if "/" in key]


@cache
def api_versions_of(kind: str) -> list[str]:
    return [api_version for api_version, known in all_kinds() if known == kind]


def shape_at(shape: JsonValue, path: Iterable[str | int]) -> JsonValue:
    """The shape that `path` leads to, or None where there is no such field."""
    for step in path:
        if shape == "any" or shape is None:
            break
        if isinstance(shape, str) and "." in shape and step == "*":
            return "any"
        if isinstance(shape, str):
            shape = named_type(shape)["fields"].get(step) if "." in shape else None
        else:
            is_index = step in ("*", "-") or str(step).isdigit()
            shape = shape.get("map") or (shape.get("list") if is_index else None)
    return shape


@cache
def _rows() -> dict[str, str]:
    lines = Path(__file__).with_name("schemas.tsv").read_text("utf-8").splitlines()
    return dict(line.split("\t") for line in lines)
