"""Keeps the values of Secrets out of what a diff shows."""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import quote, quote_plus

from manifest_fixups._json import JsonObject, JsonValue
from manifest_fixups._model.resource import Resource
from manifest_fixups.kube import mapping_at

MASK, MASK_CHANGED = "(masked)", "(masked, changed)"

_OPEN_FIELDS = ("apiVersion", "kind", "metadata", "type", "immutable")
# Any other annotation of a Secret may be a copy of it, as kubectl, kapp and OpenShift keep one.
_OPEN_ANNOTATIONS = ("argocd.argoproj.io/", "helm.sh/", "meta.helm.sh/")
# Outside its Secret, a shorter value is more likely an ordinary word, such as "admin".
_SHORTEST_SOUGHT = 6
# A Secret may hold a whole file, of which another object repeats only the password.
_CREDENTIAL = re.compile(
    r"""(?i)(?:password|secret|token|key)["']?\s{0,9}[:=]\s{0,9}["']?([^\s"',]+)"""
    r"|://[^/:@\s]{0,99}:([^/@\s]{1,999})@"
)


class Masker:
    """Knows the values of some Secrets, in the spellings in which they get repeated."""

    def __init__(self, resources: Iterable[Resource]) -> None:
        secrets = (resource.read() for resource in resources if resource.kind == "Secret")
        values = {text for body in secrets for text in _spellings(body)}
        lines = {line.strip() for text in values for line in text.splitlines()}
        lines |= {"".join(found) for line in lines for found in _CREDENTIAL.findall(line)}
        lines |= {form for line in lines for form in _escaped_forms(line)}
        # Sorted by their first characters, so that a text is searched once for all of them.
        self._by_start: dict[str, list[str]] = {}
        for each in sorted(lines, key=len, reverse=True):
            if len(each) >= _SHORTEST_SOUGHT:
                self._by_start.setdefault(each[:_SHORTEST_SOUGHT], []).append(each)

    def text(self, text: str) -> str:
        """The text, with a mask wherever it repeats a value."""
        parts, done, position = [], 0, 0
        while self._by_start and position <= len(text) - _SHORTEST_SOUGHT:
            candidates = self._by_start.get(text[position : position + _SHORTEST_SOUGHT], ())
            if found := next((each for each in candidates if text.startswith(each, position)), ""):
                parts += [text[done:position], MASK]
                done = position + len(found)
            position += len(found) or 1
        return "".join([*parts, text[done:]])

    def value(self, value: JsonValue) -> JsonValue:
        """A copy, with `text` applied to every string in it."""
        if isinstance(value, dict):
            return {key: self.value(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.value, value))
        return self.text(value) if isinstance(value, str) else value

    def secret(self, body: JsonObject, earlier: JsonObject) -> JsonObject:
        """A Secret without its values. A mask says whether the value differs from `earlier`."""
        own = {text for text in _spellings(body) if text}
        metadata = dict(mapping_at(body, "metadata"))
        for field in {"labels", "annotations"} & metadata.keys():
            before = mapping_at(earlier, "metadata", field)
            metadata[field] = {
                key: value if _is_open(field, key, value, own) else _mask(value, before.get(key))
                for key, value in mapping_at(metadata, field).items()
            }
        hidden = {k: _mask(v, earlier.get(k)) for k, v in body.items() if k not in _OPEN_FIELDS}
        return {**body, "metadata": metadata, **hidden}


def _is_open(field: str, key: str, value: JsonValue, secret_values: set[str]) -> bool:
    return str(value) not in secret_values and (
        field == "labels" or key.startswith(_OPEN_ANNOTATIONS)
    )


def _mask(value: JsonValue, earlier: JsonValue) -> JsonValue:
    if isinstance(value, dict):
        return {key: _mask(item, mapping_at(earlier).get(key)) for key, item in value.items()}
    return MASK if earlier in (None, value) else MASK_CHANGED


def _spellings(secret: JsonObject) -> Iterator[str]:
    for value in map(str, mapping_at(secret, "stringData").values()):
        yield from (value, b64encode(value.encode()).decode())
    for value in map(str, mapping_at(secret, "data").values()):
        yield value
        with suppress(ValueError):
            yield b64decode(re.sub(r"\s", "", value), validate=True).decode()


def _escaped_forms(text: str) -> Iterator[str]:
    """As Helm's `urlquery` and `toJson` write it, and as it stands in a URL's password."""
    quoted = json.dumps(text, ensure_ascii=False)[1:-1]
    yield from (quote_plus(text), quote(text, safe=""), quoted)
    yield re.sub("[&<>]", lambda found: f"\\u{ord(found[0]):04x}", quoted)
