"""Reads YAML as helm-unittest does, to which `yes` and `on` are strings."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from manifest_fixups._data import JsonValue
from manifest_fixups._errors import InputError

_TAG = "tag:yaml.org,2002:"
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(?:0b[01_]+|0o?[0-7_]+|0x[0-9a-fA-F_]+|0|[1-9][0-9_]*)",
    "float": r"[-+]?(?:\.[0-9]+|[0-9]+\.?[0-9]*)(?:[eE][-+]?[0-9]+)?",
    "merge": "<<",
}


class Located(dict[Any, Any]):
    """A mapping that knows its `line`."""

    line = 0


_Base: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(_Base):  # type: ignore[misc]
    yaml_implicit_resolvers = {
        None: [(_TAG + name, re.compile(f"(?:{form})$")) for name, form in _SCALARS.items()]
    }


class _LocatingLoader(_Loader):
    """Gives each mapping its line."""


def _located(loader: _LocatingLoader, node: yaml.MappingNode) -> Located:
    mapping = Located(loader.construct_mapping(node, deep=True))
    mapping.line = node.start_mark.line + 1
    return mapping


def _integer(_: _Loader, node: yaml.ScalarNode) -> int:
    digits = node.value.replace("_", "")
    return int(digits, 8 if re.fullmatch(r"[-+]?0[0-7]+", digits) else 0)


_Loader.add_constructor(_TAG + "int", _integer)
_LocatingLoader.add_constructor(_TAG + "map", _located)


def documents(text: str, name: str, has_lines: bool = False) -> list[JsonValue]:
    """Return the documents of a text, without the empty ones. `name` is for an error."""
    loader = _LocatingLoader if has_lines else _Loader
    try:
        found: Iterator[JsonValue] = yaml.load_all(text, loader)
        return [document for document in found if document not in (None, {})]
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark, problem = (
            getattr(error, "problem_mark", None),
            getattr(error, "problem", "a bad value"),
        )
        line = mark.line + 1 if mark else None
        raise InputError(f"invalid YAML ({problem})", file=name, line=line) from None
