"""The fields that an Application's `ignoreDifferences` tells Argo CD to overlook."""

import json
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from manifest_fixups._data import JsonPath, JsonValue, dig, mappings_at, pointer
from manifest_fixups._gitops.app import App, text_at, texts_at
from manifest_fixups._model import Identity, Resource

# jq is a language. These are the steps of it that people write here.
_STEP = re.compile(
    r"""[\s|]*(?:
        \.?\[\s*(?P<index>\d*|"[^"\\]*")\s*\] | \.(?P<key>\w+|"[^"\\]*")
        | select\(\s*\.(?P<field>\w+(?:\.\w+)*)\s*==\s*(?P<value>"[^"\\]*"|\d+|true|false)\s*\)
    )\??""",
    re.VERBOSE,
)


def ignored_pointers(app: App, identity: Identity, versions: list[Resource]) -> list[str]:
    """`versions` are the object before and after. A jq path beyond `_STEP` ignores nothing."""
    found = []
    for entry in mappings_at(app.spec, ("ignoreDifferences", "*")):
        is_of_kind = all(
            fnmatchcase(getattr(identity, key), text_at(entry, key)) for key in ("group", "kind")
        )
        is_named = all(
            text_at(entry, key) in ("", getattr(identity, key)) for key in ("name", "namespace")
        )
        if is_of_kind and is_named:
            found += texts_at(entry, "jsonPointers")
            for expression in texts_at(entry, "jqPathExpressions"):
                for each in versions:
                    found += map(pointer, _paths(expression.strip(), each.read(), ()))
    # Argo CD compares a Secret as it is stored.
    return [*found, *(re.sub("^/stringData", "/data", each) for each in found)]


def is_ignored(path: str, pointers: list[str]) -> bool:
    return any(f"{path}/".startswith(f"{each}/") for each in pointers if each)


def _paths(expression: str, value: JsonValue, path: JsonPath) -> Iterator[JsonPath]:
    if not expression:
        yield path
    elif step := _STEP.match(expression):
        rest = expression[step.end() :]
        if step["field"]:
            if dig(value, step["field"].split(".")) == json.loads(step["value"]):
                yield from _paths(rest, value, path)
            return
        for key in _keys(step["key"] or step["index"], value):
            yield from _paths(rest, dig(value, [key]), (*path, key))


def _keys(written: str, value: JsonValue) -> list[str | int]:
    if written:
        return [int(written) if written.isdigit() else written.strip('"')]
    if isinstance(value, list):
        return list(range(len(value)))
    return list(value) if isinstance(value, dict) else []
