"""Says what a credential is: by the name of its key, by its place in a URL, or by its syntax."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from manifest_fixups._data import JsonObject, JsonPath, JsonValue
from manifest_fixups.kube._api.kinds import CRD, group_kind, is_built_in
from manifest_fixups.kube._api.secrets import CREDENTIAL_HINT, MASK
from manifest_fixups.kube._pods.texts import Text, texts_of

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_CREDENTIAL_WORD = re.compile(
    r".*(?:password|passwd|passphrase|pwd|secret|token|credential|(?<!by)(?<!com)pass|(?<!mon)key)s?"
    r"|creds?|(?:basic|master)?auth|authorization|dsn|salt"
)
# After the word for a credential, these say that the value only locates or describes it.
_ABOUT_A_CREDENTIAL = re.compile(
    r"(?:name|namespace|ref|file|filename|path|dir|folder|mount|url|uri|endpoint|host|port|id|user"
    r"|username|enabled?|required|type|kind|mode|method|provider|backend|store|manager|class|policy"
    r"|format|algorithm|ttl|expiry|expiration|timeout|lifetime|interval|second|length|size|version"
    r"|header|prefix|issuer|audience|scope|role|selector|label|annotation|field|env|hook)s?"
)
# Before it, these say that the value is the name of something, or is meant to be seen.
_NAMING_ONLY = re.compile(
    r"existing.*|.*(?:pull|tls)secrets?|.*(?:public|topology|label|annotation|routing|partition|sort"
    r"|cache|hash|primary|foreign|group|match|message|time|tag|missing)keys?"
)
# A switch, a path, a variable, a template or a reference to a store is not the credential itself.
_NO_VALUE = re.compile(
    r"(?i:true|false|yes|no|on|off|null|none|~|enabled|disabled)|[|>][-+]?|[\[\]{}]*|/[a-z0-9._/-]*"
    r"|\$\(\w+\)|\$\{\w+\}|\$[A-Z_0-9]+|\{\{.*|<path:.*>|(?:secret)?ref\+.*|\(masked.*"
)
SETTING = re.compile(
    r"""(?=\b([\w.-]{1,99})\\?["']?[ \t]{0,9}[:=][ \t]{0,9}"""
    r"""("(?:[^"\\]|\\.){0,999}"|'[^']{0,999}'|.{1,999}))"""
)
# The first group of each is a credential, whatever is around it.
_BY_SHAPE = (
    re.compile(r"://[^/:@\s]{0,99}:([^/\s]{1,999})@"),
    re.compile(r"://([\w-]{20,999})@"),
    re.compile(r"\b\w{1,99}:(\S{1,999})@(?:tcp|unix)\("),
    re.compile(r"(?i)[?&](?:sig|signature|x-amz-signature|code)=([^&\s\"']+)"),
    re.compile(
        r"(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks|/webhookb2)/([^\s\"']+)"
    ),
    re.compile(
        r"""(?i)(?:\bbearer|\bmasterauth|\brequirepass|\bidentified by) +["']?([^\s"';]+)"""
    ),
    re.compile(r"(?i)\bpassword +'([^']+)'"),
    re.compile(r"(?i)<\w*(?:password|secret|token)>([^<\s]+)<"),
    re.compile(r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----\s*(.+?)\s*(?:-----END|$)"),
)
_FLAG_AND_VALUE = re.compile(r"""(?<![\w-])(--[\w.-]+) +["']?([^\s"'-][^\s"']*)""")


def may_hold_a_credential(document: str) -> bool:
    """Return False only if the text of a `document` has no credential."""
    return bool(CREDENTIAL_HINT.search(document)) or any(
        pattern.search(document) for pattern in _BY_SHAPE
    )


@lru_cache(maxsize=4096)
def is_credential_name(name: str) -> bool:
    """Say whether a key, a variable or a flag, such as DB_PASSWORD, holds a credential itself."""
    if not CREDENTIAL_HINT.search(name) or name.endswith(
        (".yaml", ".yml", ".json", ".conf", ".sh")
    ):
        return False
    words = [word.lower() for word in _WORDS.findall(name.rpartition("/")[2])]
    last = max(
        (i for i, word in enumerate(words) if _CREDENTIAL_WORD.fullmatch(word)), default=None
    )
    if last is None or _NAMING_ONLY.fullmatch("".join(words)):
        return False
    return not any(map(_ABOUT_A_CREDENTIAL.fullmatch, words[last + 1 :]))


def credential_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield where `text` has a credential in a URL, or as the value of a setting that names one."""
    found = [match.span(1) for shape in _BY_SHAPE for match in shape.finditer(text)]
    if CREDENTIAL_HINT.search(text):
        for match in (*SETTING.finditer(text), *_FLAG_AND_VALUE.finditer(text)):
            # Inside a file, `key` alone is mostly that of a label or of a Secret's entry.
            if is_credential_name(match[1]) and match[1].lower() != "key":
                found.append(_value_span(text, *match.span(2)))
    return (span for span in found if not _NO_VALUE.fullmatch(text[slice(*span)].strip()))


def credentials_in(body: JsonObject) -> Iterator[str]:
    """Yield each credential that the object `body` has, other than as a Secret's data."""
    for text, spans in _credential_places(body):
        yield from (text.value[start:end] for start, end in spans)


def mask_credentials(
    body: JsonObject, secret_spans: Callable[[str], Iterable[tuple[int, int]]]
) -> JsonObject:
    """Put a mask in place of each credential in `body`, and return it.

    `secret_spans` says where a text repeats a Secret's value. With a credential inside it masked,
    such a value would no longer be recognised, so it is masked at the same time.
    """
    for text, own in list(_credential_places(body)):
        shift, whole = len(text.prefix), text.prefix + text.value
        repeated = ((max(0, a - shift), b - shift) for a, b in secret_spans(whole) if b > shift)
        spans = _joined([*own, *repeated])
        masked = text.replaced((start, end, MASK) for start, end in spans).value
        text._replace(sort="field").set(body, masked if text.sort != "base64" else MASK)
    if not is_built_in(*group_kind(body)):
        _mask_numbers(body)
    return body


def _credential_places(body: JsonObject) -> Iterator[tuple[Text, list[tuple[int, int]]]]:
    kind = group_kind(body)
    if kind in (CRD, ("", "Secret")):
        return
    for text in texts_of(body):
        is_named = _has_own_name(text, is_built_in(*kind)) and is_credential_name(text.name)
        if is_named and not _NO_VALUE.fullmatch(text.value.strip()):
            yield text, [(0, len(text.value))]
        elif spans := _joined_spans(text.value):
            yield text, spans


def _has_own_name(text: Text, is_built_in_kind: bool) -> bool:
    """Say whether its author chose a string's name. Kubernetes' own fields hold no credential."""
    path: JsonPath = text.path
    if text.sort != "field" or path[0] == "data" or path[-2:-1] == ("annotations",):
        return not text.name.startswith("checksum/")
    is_typed = is_built_in_kind or text.name in ("key", "keys") or "labels" in path
    return not is_typed or path[-2:-1] in (("parameters",), ("volumeAttributes",))


def _value_span(text: str, start: int, end: int) -> tuple[int, int]:
    """Return the span of a setting's value, given one that runs to its quote or its line's end."""
    written = text[start:end]
    if len(written) > 1 and written[0] in "\"'" and written.endswith(written[0]):
        return start + 1, end - 1
    if re.fullmatch(r"[|>][-+]?\s*", written):
        block = re.compile(r"\n( +)(\S.*(?:\n\1.*)*)").match(text, end)
        return block.span(2) if block else (end, end)
    # A value that has a line of its own may have blanks in it.
    line = text[max(0, start - 200) : start].rpartition("\n")[2]
    is_alone = re.fullmatch(r"""[-+ \t]*["']?[\w.-]+["']?[ \t]*(?::| =)[ \t]*""", line)
    first_word = re.match(r"""\\?["']?[^\s"',;&\\]*""", written)
    return start, end if is_alone or not first_word else start + first_word.end()


@lru_cache(maxsize=4096)  # Both sides of a comparison mostly have the same texts.
def _joined_spans(text: str) -> list[tuple[int, int]]:
    return _joined(credential_spans(text))


def _joined(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    joined: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def _mask_numbers(value: JsonValue) -> None:
    """Mask each PIN that is written without quotes. A smaller number is rather a count."""
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(item, (dict, list)):
            _mask_numbers(item)
        elif type(item) is int and item > 999 and is_credential_name(str(key)):
            value[key] = MASK
