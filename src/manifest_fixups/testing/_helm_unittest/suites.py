"""Reads a file of suites into its tests, each with all that it inherits from its suite."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from manifest_fixups._data import JsonObject, JsonValue, mapping_at, merged
from manifest_fixups._errors import ConfigError, InputError
from manifest_fixups._model.files import read_text
from manifest_fixups.options import suggestion
from manifest_fixups.testing._helm_unittest.go_yaml import Located, documents
from manifest_fixups.testing._helm_unittest.paths import nested_by_key

_SELECTOR = dict.fromkeys(("path", "value", "matchMany", "skipEmptyTemplates"))
_SHARED: JsonObject = {
    "values": list,
    "set": dict,
    "templates": list,
    "release": dict.fromkeys(("name", "namespace", "revision", "upgrade")),
    "capabilities": {"majorVersion": None, "minorVersion": None, "apiVersions": list},
    "chart": dict.fromkeys(("version", "appVersion")),
    "kubernetesProvider": {"scheme": dict, "objects": list},
    "postRenderer": {"cmd": str, "args": list},
    "skip": dict.fromkeys(("reason", "minimumVersion")),
}
# Each key has the type of its value, the keys of that, or None if anything will do.
SELECTING: JsonObject = {"template": str, "documentIndex": int, "documentSelector": _SELECTOR}
_OF_A_SUITE = _SHARED | {"excludeTemplates": list, "includeCrds": bool, "tests": list}
_OF_A_SUITE |= dict.fromkeys(("suite", "snapshotId"))
_OF_A_TEST = _SHARED | SELECTING | {"it": None, "asserts": list}
_TYPE_NAMES = {
    list: "a list",
    dict: "a mapping",
    str: "a string",
    int: "a number",
    bool: "a switch",
}


@dataclass(frozen=True)
class Case:
    """One `test` of a `suite` in a `file`."""

    file: Path
    suite: Located
    test: Located

    @property
    def name(self) -> str:
        return str(self.test.get("it") or "")

    def setting(self, *keys: str) -> JsonValue:
        """Return the test's own value at these keys, or else that of its suite."""
        own, inherited = (mapping_at(part, *keys[:-1]) for part in (self.test, self.suite))
        return own.get(keys[-1]) or inherited.get(keys[-1])

    def joined(self, *keys: str) -> list[JsonValue]:
        """Return the suite's list at these keys, and then the test's."""
        lists = (mapping_at(part, *keys[:-1]).get(keys[-1]) for part in (self.suite, self.test))
        return [item for listed in lists for item in listed or ()]

    def require_known_keys(self) -> None:
        # By convention, a key that starts with x- only holds anchors.
        holders = [key for key in self.suite if str(key).startswith("x-")]
        require_keys(self.suite, _OF_A_SUITE | dict.fromkeys(holders), self.file)
        require_keys(self.test, _OF_A_TEST, self.file)
        if not any(self.test.get("asserts") or ()):
            raise ConfigError("it has no asserts", file=str(self.file), line=self.test.line)

    def values(self) -> JsonObject:
        """Return its values: those of the files, and over them those of `set`."""
        paths = (self.file.parent / str(name) for name in self.joined("values"))
        layers = [layer for path in paths for layer in documents(read_text(path), str(path))[:1]]
        for part in (self.suite, self.test):
            layers += (nested_by_key(str(k), v) for k, v in mapping_at(part, "set").items())
        values: JsonObject = {}
        for layer in layers:
            values = merged(values, mapping_at(layer))
        return values


def cases_in(file: Path) -> Iterator[Case]:
    for suite in _suites(read_text(file), str(file)):
        tests = mapping_at(suite).get("tests")
        if not (isinstance(tests, list) and tests and all(isinstance(t, dict) for t in tests)):
            problem = "a suite needs `tests`, as a list of mappings"
            raise ConfigError(problem, file=str(file), line=getattr(suite, "line", None))
        yield from (Case(file, suite, test) for test in tests)


def _suites(text: str, name: str) -> list[JsonValue]:
    try:
        return documents(text, name, has_lines=True)
    except InputError as error:
        if "unknown escape character" not in error.message:
            raise
    # helm-unittest then takes each lone backslash for itself, as in the pattern "a\.b".
    doubled = re.sub(r"\\\\?", lambda _: "\\\\", text)
    return documents(doubled, name, has_lines=True)


def require_keys(given: JsonObject, known: Mapping[str, JsonValue], file: Path) -> None:
    """Fail on a key that is not `known`, or on a value of the wrong type."""
    line = getattr(given, "line", None)
    for key, value in given.items():
        if key not in known:
            problem = f"the key {key!r} is not supported here; {suggestion(str(key), known)}"
            raise ConfigError(problem, file=str(file), line=line)
        sort = dict if isinstance(known[key], dict) else known[key]
        if sort and value is not None and not isinstance(value, sort):
            raise ConfigError(f"{key} must be {_TYPE_NAMES[sort]}", file=str(file), line=line)
        if value and isinstance(known[key], dict):
            require_keys(value, known[key], file)
