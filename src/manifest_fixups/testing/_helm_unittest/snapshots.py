"""The `.snap` files of helm-unittest, whose entries are compared by meaning."""

import textwrap
from pathlib import Path

import yaml

from manifest_fixups._data import ABSENT, JsonObject, JsonValue, mapping_at
from manifest_fixups._model.files import read_text
from manifest_fixups.testing._cache import locked
from manifest_fixups.testing._helm_unittest.go_yaml import documents
from manifest_fixups.testing._helm_unittest.suites import Case


class _Dumper(yaml.SafeDumper):
    """Indents lists and writes long texts as blocks, as helm-unittest does."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: object) -> bool:
        return True


def _text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    needs_quotes = dumper.resolve(yaml.ScalarNode, text, (True, False)) != "tag:yaml.org,2002:str"  # type: ignore[no-untyped-call]
    style = "|" if "\n" in text else '"' if needs_quotes else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _text)


def as_yaml(value: JsonValue) -> str:
    plain = yaml.dump(_with_plain_mappings(value), Dumper=_Dumper, allow_unicode=True, width=10**6)
    return plain.removesuffix("...\n")


def _with_plain_mappings(value: JsonValue) -> JsonValue:
    if isinstance(value, dict):
        return {key: _with_plain_mappings(item) for key, item in value.items()}
    return list(map(_with_plain_mappings, value)) if isinstance(value, list) else value


class Snapshots:
    """The snapshots of one test, which are numbered in the order of their comparisons."""

    def __init__(self, case: Case, updates: bool) -> None:
        own = case.suite.get("snapshotId")
        self._path = (
            case.file.parent / "__snapshot__" / f"{case.file.name}{f'_{own}' if own else ''}.snap"
        )
        self._test, self._updates, self._number = case.name, updates, 0

    def next_stored(self, value: JsonValue) -> JsonValue:
        """Return the next snapshot, or ABSENT. In an update, `value` is stored there first."""
        self._number += 1
        if self._updates:
            self._store(value)
        text = (_entries(self._path).get(self._test) or {}).get(self._number)
        if text is None:
            return ABSENT
        # As a list's item, an empty value is not taken for an empty document.
        (listed,) = documents("-\n" + textwrap.indent(str(text), "  "), str(self._path))
        return listed[0]

    def _store(self, value: JsonValue) -> None:
        self._path.parent.mkdir(exist_ok=True)
        with locked(self._path.parent, exclusive=True):
            entries = _entries(self._path)
            entries.setdefault(self._test, {})[self._number] = as_yaml(value)
            self._path.write_text(as_yaml(entries), "utf-8")


def _entries(path: Path) -> JsonObject:
    found = documents(read_text(path), str(path)) if path.exists() else []
    return {str(test): entry for test, entry in mapping_at(next(iter(found), None)).items()}
