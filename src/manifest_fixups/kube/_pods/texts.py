"""Every string of an object, with the name that says what it is for.

This is the one place that reads flags, variables and base64. Those who look for addresses, names or
images all start from here.
"""

import base64
import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from manifest_fixups._data import JsonObject, JsonPath, JsonValue, dig
from manifest_fixups.kube._api.formats import is_base64
from manifest_fixups.kube._api.kinds import group_kind

_ENCODED_FIELDS = {("", "Secret"): "data", ("", "ConfigMap"): "binaryData"}


class Text(NamedTuple):
    """A string `value` at `path`. The `name` is that of its flag, its variable or its key."""

    path: JsonPath
    name: str
    value: str
    sort: Literal["field", "flag", "variable", "base64", "binary", "key"] = "field"
    prefix: str = ""  # This is "--flag=", where the value follows it in the same string.

    @property
    def plain_name(self) -> str:
        """The letters of its name in lower case, such as "dbhost" for DB_HOST or --db-host."""
        return re.sub("[^a-z]", "", self.name.lower())

    def replaced(self, edits: Iterable[tuple[int, int, str]]) -> "Text":
        """Return a copy in which each (start, end, new) of `edits`, in order, has been made."""
        parts, done = [], 0
        for start, end, new in edits:
            parts += [self.value[done:start], new]
            done = end
        return self._replace(value="".join([*parts, self.value[done:]]))

    def set(self, body: JsonObject, value: str) -> None:
        if self.sort == "base64":
            value = base64.b64encode(value.encode()).decode()
        holder = dig(body, self.path[:-1])
        if self.sort == "key":
            holder[value] = holder.pop(self.path[-1])
        else:
            holder[self.path[-1]] = self.prefix + value


def has_encoded_texts(kind: tuple[str, str]) -> bool:
    return kind in _ENCODED_FIELDS


def texts_of(body: JsonObject) -> Iterator[Text]:
    encoded = _ENCODED_FIELDS.get(group_kind(body))
    for key, value in body.items():
        for text in _texts(value, (key,), key):
            yield _decoded(text) if key == encoded else text


def flags_of(body: JsonObject) -> Iterator[Text]:
    return (text for text in texts_of(body) if text.sort == "flag")


def _texts(value: JsonValue, path: JsonPath, name: str) -> Iterator[Text]:
    if isinstance(value, str):
        yield Text(path, name, value)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key == "value" and isinstance(item, str) and isinstance(value.get("name"), str):
                yield Text((*path, key), value["name"], item, "variable")
            else:
                yield from _texts(item, (*path, key), key)
    elif isinstance(value, list) and name.lower().endswith(("args", "command")):
        yield from _words(value, path, name)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _texts(item, (*path, index), name)


def _words(words: list[JsonValue], path: JsonPath, name: str) -> Iterator[Text]:
    previous = ""
    for index, word in enumerate(words):
        flag, equals, value = str(word).partition("=")
        if not isinstance(word, str):
            yield from _texts(word, (*path, index), "")
        elif flag.startswith("-") and equals and " " not in flag:
            yield Text((*path, index), flag, value, "flag", flag + equals)
        elif previous.startswith("-") and "=" not in previous and not word.startswith("-"):
            yield Text((*path, index), previous, word, "flag")
        else:
            yield Text((*path, index), name, word)
        previous = str(word)


def _decoded(text: Text) -> Text:
    if not is_base64(text.value):
        return text
    data = base64.b64decode(text.value)
    try:
        return text._replace(value=data.decode(), sort="base64")
    except UnicodeDecodeError:
        return text._replace(value=data.decode("latin-1"), sort="binary")
