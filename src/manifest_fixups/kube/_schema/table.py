"""The generated table of Kubernetes' own types, parsed one type at a time.

A type is written in OpenAPI's keywords, with two short forms. A schema that has only a `type` is
that word alone. And a `type` may be a scalar such as "int32" or "quantity", or the name of another
row, which has dots in it.
"""

import json
from functools import cache
from pathlib import Path

from manifest_fixups._data import JsonObject
from manifest_fixups.kube._api.removed_apis import SAME_FIELDS


def type_of(api_version: str, kind: str) -> str | None:
    """The name of the kind's type, or None if the table lacks it."""
    if api_version in SAME_FIELDS:
        api_version = f"{api_version.partition('/')[0]}/{SAME_FIELDS[api_version]}"
    key = f"{api_version}/{kind}"
    return str(json.loads(_rows()[key])) if key in _rows() else None


def keywords_of(name: str) -> JsonObject:
    found: JsonObject = json.loads(_rows()[name])
    return found


def type_names() -> list[str]:
    return [key for key in _rows() if "." in key and "/" not in key]


def table_version() -> str:
    """The release that the table was generated from, such as 1.34."""
    return str(json.loads(_rows()["version"])).removeprefix("v").rpartition(".")[0]


def all_kinds() -> list[tuple[str, str]]:
    """The apiVersion and the kind of each."""
    return [key.rpartition("/")[::2] for key in _rows() if "/" in key]


@cache
def api_versions_of(kind: str) -> list[str]:
    return [api_version for api_version, known in all_kinds() if known == kind]


@cache
def _rows() -> dict[str, str]:
    lines = Path(__file__).with_name("schemas.tsv").read_text("utf-8").splitlines()
    return dict(line.split("\t") for line in lines)
