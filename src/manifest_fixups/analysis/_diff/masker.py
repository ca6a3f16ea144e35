"""Masks the value of a Secret where another object repeats it."""

import html
import json
import re
from base64 import b32decode, b64decode
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from urllib.parse import quote, quote_plus, unquote, unquote_plus

from manifest_fixups._data import JsonValue
from manifest_fixups._model import Resource
from manifest_fixups._yaml.searches import may_mention
from manifest_fixups.kube._api.secrets import CREDENTIAL_HINT, MASK, secret_values
from manifest_fixups.kube._credentials import (
    SETTING,
    credential_spans,
    credentials_in,
    may_hold_a_credential,
)

# Outside its Secret, a shorter value is more likely an ordinary word, such as "admin".
_SHORTEST_SOUGHT = 6
# A Secret may hold a whole file, of which another object repeats one setting. That is sought if its
# name speaks of a credential, or if it is too long to be an ordinary word.
_SHORTEST_SETTING = 16
# Inside a Secret, these looser forms are a credential too: a password after a blank or an XML tag,
# a user's line in pgbouncer's list, and a rule of Redis.
_PASSWORDS = (
    re.compile(r"""(?i)(?:pass|pwd|secret|token)\w{0,20}(?: {1,9}["']?|>)([^\s<"';]+)"""),
    re.compile(r'''^"[^"]{1,99}"\s{1,9}"([^"]+)"'''),
    re.compile(r"^user .{0,999}? >(\S+)"),
)
_LAST_FIELD = re.compile(r"^(?:[^:\s]{1,99}:){1,4}([^:\s]+)$")  # It ends .pgpass and htpasswd.
# Whatever the syntax around it, a long word with digits in two places is likely a credential.
_WORD = re.compile(r"[A-Za-z0-9]{10,999}")
_MADE_UP = re.compile(r"[0-9][A-Za-z]+[0-9]")
_BASE64 = re.compile("[A-Za-z0-9+/]{8,}={0,2}")
_URL_SAFE_BASE64 = re.compile(r"[\w-]{8,}={0,2}", re.ASCII)
_BASE32, _HEX = re.compile("[A-Z2-7]{10,}=*"), re.compile("(?:[0-9a-fA-F]{2}){6,}")
# Programs disagree on which characters to escape, so a word is decoded in place of the value.
_ESCAPED_WORD = re.compile(r"(?<!\S)\S*(?:[%\\&]|\$\$)\S*")
_PLAIN_NAME = re.compile(r"[a-z.]+(?:-[a-z.]+)*|[0-9]+")


def may_hold_a_secret(text: str) -> bool:
    """Return False only if the document `text` holds no Secret."""
    return may_mention(text, ("ecret", "ECRET", "stringData"))


class Masker:
    """Knows some secret values, in the spellings in which they get repeated."""

    def __init__(self, values: Iterable[str], files: Iterable[str] = ()) -> None:
        """Mask each of `values` as a whole, and only the credentials in the `files`."""
        lines = {line.strip() for text in values for line in text.splitlines()}
        lines |= {inner for line in lines for inner in _decoded_words(line)}
        lines |= {part for line in lines for part in _credentials_in(line)}
        settings = (line.strip() for text in files for line in text.splitlines())
        lines |= {part for line in settings for part in _named_credentials_in(line)}
        lines |= {unescaped for line in lines for unescaped in _unescaped_forms(line)}
        lines |= {form for line in lines for form in _escaped_forms(line)}
        self._values = {line for line in lines if len(line) >= _SHORTEST_SOUGHT}
        # Their lengths by their first characters, so that a text is searched once for all of them.
        self._lengths: dict[str, set[int]] = {}
        for value in self._values:
            self._lengths.setdefault(value[:_SHORTEST_SOUGHT], set()).add(len(value))

    @classmethod
    def of_secrets_in(cls, resources: Iterable[Resource], declared: Iterable[str] = ()) -> "Masker":
        """Return one for the Secrets and credentials in `resources`, and the `declared` values."""
        # A CRD holds no Secret, and to read each of them would cost more than the whole diff.
        holders = {
            resource.text: resource
            for resource in resources
            if resource.kind != "CustomResourceDefinition"
            if may_hold_a_secret(resource.text) or may_hold_a_credential(resource.text)
        }
        values = list(declared)
        for body in (holder.read() for holder in holders.values()):
            values += secret_values(body)
            # A name such as `authSecret` may hold an object's name, which other fields repeat.
            values += (
                credential
                for credential in credentials_in(body)
                if not _PLAIN_NAME.fullmatch(credential)
            )
        return cls(values)

    def text(self, text: str) -> str:
        """Return the text with a mask wherever it repeats a value, in any encoding."""
        if not self._values:
            return text
        text = self._in_plain(text)
        for pattern, decode in _ENCODINGS:
            text = pattern.sub(partial(self._in_encoded, decode), text)
        return text

    def value(self, value: JsonValue) -> JsonValue:
        """Return a copy, with `text` applied to every key, string and number in it."""
        if isinstance(value, dict):
            return {self.text(key): self.value(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.value, value))
        masked = self.text(str(value))
        return value if masked == str(value) else masked

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Yield where a text repeats a value as it is."""
        position = 0
        while position <= len(text) - _SHORTEST_SOUGHT:
            lengths = self._lengths.get(text[position : position + _SHORTEST_SOUGHT], ())
            if found := [n for n in lengths if text[position : position + n] in self._values]:
                yield position, position + max(found)
                position += max(found)
            else:
                position += 1

    def _in_plain(self, text: str) -> str:
        parts, done = [], 0
        for start, end in self.spans(text):
            parts += [text[done:start], MASK]
            done = end
        return "".join([*parts, text[done:]])

    def _in_encoded(self, decode: Callable[[str], Iterable[str]], word: re.Match[str]) -> str:
        """Return a mask for a whole `word` that holds a value once it is decoded."""
        readings = set(decode(word[0])) - {word[0]}
        return MASK if any(self._in_plain(reading) != reading for reading in readings) else word[0]


def _decoded(word: str) -> str:
    digits = word.rstrip("=")
    return b64decode(digits + "A" * (-len(digits) % 4)).decode(errors="replace").rstrip("\0")


def _decoded_words(line: str) -> Iterator[str]:
    """Yield the texts that a value holds in base64, as a pull secret or a kubeconfig does."""
    for text in map(_decoded, _BASE64.findall(line)):
        if "\ufffd" not in text:
            yield from (inner.strip() for inner in text.splitlines())


def _credentials_in(line: str) -> Iterator[str]:
    yield from _named_credentials_in(line)
    yield from _LAST_FIELD.findall(line)
    yield from filter(_MADE_UP.search, _WORD.findall(line))
    for _, written in SETTING.findall(line):
        if len(word := _first_word(written)) >= _SHORTEST_SETTING:
            yield word


def _named_credentials_in(line: str) -> Iterator[str]:
    yield from (line[start:end] for start, end in credential_spans(line))
    yield from (found for pattern in _PASSWORDS for found in pattern.findall(line))
    for name, written in SETTING.findall(line):
        if CREDENTIAL_HINT.search(name):
            yield from (written.strip("\"'"), _first_word(written))


def _first_word(written: str) -> str:
    return re.split(r"""[\s"',;&]""", written.strip("\"'"), maxsplit=1)[0]


def _unescaped_forms(text: str) -> Iterator[str]:
    """Yield a text with the escapes of a URL, of JSON and of XML undone."""
    yield from (unquote(text), unquote_plus(text), html.unescape(text))
    if "\\" in text:
        with suppress(ValueError):
            yield json.loads(f'"{text}"')


def _escaped_forms(text: str) -> Iterator[str]:
    """Yield a text as it is written in a URL, in JSON and in single quotes."""
    quoted = json.dumps(text, ensure_ascii=False)[1:-1]
    yield from (quote_plus(text), quote(text, safe=""), quoted, text.replace("'", "''"))
    yield re.sub("[&<>]", lambda found: f"\\u{ord(found[0]):04x}", quoted)


def _from_base64(word: str) -> list[str]:
    """Decode a word from each of the places at which its base64 may start, as after a path."""
    word = word.replace("-", "+").replace("_", "/")
    return [_decoded(word[skipped:]) for skipped in range(4)]


def _from_base32(word: str) -> list[str]:
    digits = word.rstrip("=")
    return [b32decode(digits + "A" * (-len(digits) % 8)).decode(errors="replace")]


def _from_escapes(word: str) -> list[str]:
    in_shell = re.sub(r"\\(.)", r"\1", word)
    return [*_unescaped_forms(word), unquote(unquote(word)), in_shell, word.replace("$$", "$")]


_ENCODINGS: tuple[tuple[re.Pattern[str], Callable[[str], Iterable[str]]], ...] = (
    (_BASE64, _from_base64),
    (_URL_SAFE_BASE64, _from_base64),
    (_BASE32, _from_base32),
    (_HEX, lambda word: [bytes.fromhex(word).decode(errors="replace")]),
    (_ESCAPED_WORD, _from_escapes),
)
