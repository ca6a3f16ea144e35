"""The two sorts of path in a suite: the JSONPath of an assertion, and the key of `set`."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import jsonpath

from manifest_fixups._data import JsonObject, JsonValue
from manifest_fixups._errors import ConfigError

# A name may have any character but these, which is more than standard JSONPath allows.
_STEP = re.compile(
    r"""(?P<descends>\.(?=\.))?
    (?: \.?\[ \s* (?P<selector>\?\(.*?\) | (?:"[^"]*"|'[^']*'|[^]"'])*?) \s* \](?=[.[~]|$)
      | (?:\.|^) (?P<name>(?:[^.[\\~]|\\.|~(?!$))+) ) (?P<keys>~$)?""",
    re.VERBOSE,
)
_SET_STEP = re.compile(r"(?:^|\.)(?:\[([^]]+)\]|([^.[\],{}=]+))|\[([0-9]{1,4})\]")


def values_at_path(document: JsonValue, path: str) -> list[JsonValue]:
    """Return each value that a JSONPath finds. The empty path finds the document."""
    found, rest, position = [document], path.strip().removeprefix("$"), 0
    while position < len(rest):
        if not (step := _STEP.match(rest, position)):
            raise ConfigError(f"{path!r} is no path such as spec.containers[0].image")
        if step["descends"]:
            found = [inner for value in found for inner in _with_descendants(value)]
        entries = [entry for value in found for entry in _entries(value, step)]
        found, position = [key if step["keys"] else item for key, item in entries], step.end()
    return found


def _entries(value: JsonValue, step: re.Match[str]) -> list[tuple[Any, JsonValue]]:
    if not isinstance(value, (dict, list)):
        return []
    if step["name"] not in (None, "*"):
        name = re.sub(r"\\(.)", r"\1", step["name"])
        items = value.items() if isinstance(value, dict) else ()
        return [(key, item) for key, item in items if str(key) == name]
    selector = step["selector"] or "*"
    # A filter tests each item of a list, but a mapping as a whole.
    holder = [value] if selector.startswith("?") and isinstance(value, dict) else value
    return [(match.parts[-1], match.obj) for match in _compiled(selector).finditer(holder)]


@cache
def _compiled(selector: str) -> Any:
    # In Go a pattern is sought anywhere in a text, and here it has to match all of it.
    anywhere = re.sub(r"=~\s*/((?:[^/\\]|\\.)*)/", r"=~ /.*(?:\1).*/s", selector)
    try:
        return jsonpath.compile(f"$[{anywhere}]")
    except jsonpath.JSONPathError:
        raise ConfigError(f"[{selector}] is no index, key or filter of JSONPath") from None


def _with_descendants(value: JsonValue) -> Iterator[JsonValue]:
    yield value
    if isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _with_descendants(item)


def nested_by_key(key: str, value: JsonValue) -> JsonObject:
    """Return the values that one entry of `set` gives. A key with dots is in brackets."""
    steps = list(_SET_STEP.finditer(key))
    if not steps or "".join(step[0] for step in steps) != key:
        raise ConfigError(f"{key!r} is no key such as image.tag or hosts[0].name")
    for bracketed, name, index in reversed([step.groups() for step in steps]):
        value = [*[None] * int(index), value] if index else {bracketed or name: value}
    nested: JsonObject = value
    return nested
