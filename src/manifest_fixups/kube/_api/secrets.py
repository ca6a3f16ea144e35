"""Masks the Secrets in an object, whether it is one or holds one, as Crossplane's Object does."""

import base64
import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import suppress

from manifest_fixups._data import JsonObject, JsonValue, align, mapping_at, strings_in
from manifest_fixups.kube._api.formats import is_base64
from manifest_fixups.kube._api.kinds import group_kind

MASK, MASK_CHANGED = "(masked)", "(masked, changed)"
DATA_FIELDS = ("data", "stringData")
# A name that has none of these is certainly not that of a credential.
CREDENTIAL_HINT = re.compile("(?i)pass|pwd|secret|token|key|auth|cred|dsn|salt")

_OPEN_FIELDS = ("apiVersion", "kind", "type", "immutable")
_OPEN_METADATA = ("name", "generateName", "namespace")
_OTHER_METADATA = ("finalizers", "ownerReferences", "creationTimestamp", "resourceVersion", "uid")
_KEY = re.compile(r"([-.\w]+/)?[-.\w]+", re.ASCII)
# Any other annotation of a Secret may be a copy of it, as kubectl, kapp and OpenShift keep one.
_OPEN_ANNOTATIONS = ("argocd.argoproj.io/", "helm.sh/", "meta.helm.sh/")
# A Workflow or a ConfigMap may hold a whole manifest as one string.
_KIND_IN_TEXT = re.compile(r"""(?i)\bkind["']?: {0,9}["']?Secret\b""")
_DATA_IN_TEXT = re.compile(r"""\b(?:data|stringData)["']?:""")


def spells_a_secret(text: str) -> bool:
    """Say whether `text` has a Secret's content, also in a comment or below a repeated key."""
    return "stringData" in text or bool(_KIND_IN_TEXT.search(text) and _DATA_IN_TEXT.search(text))


def is_secret(value: JsonValue) -> bool:
    if isinstance(value, str):
        return spells_a_secret(value) and ":" in value
    if not isinstance(value, dict):
        return False
    # A reference to a Secret has its kind too, but none of these fields.
    has_a_body = any(field in value for field in ("metadata", *DATA_FIELDS))
    has_the_kind = str(value.get("kind")).lower().split()[:1] == ["secret"]
    # In a CRD, `stringData` is the name of a field whose value describes it.
    given = mapping_at(value, "stringData")
    return (has_a_body and has_the_kind) or (bool(given) and "kind" in value)


def with_strays_gathered(value: JsonValue) -> JsonValue:
    """Return a copy of a Secret without the keys that could be stray parts of a value.

    A wrong indent or a missing quote turns a value into keys. So whatever has no proper place in a
    Secret becomes one string under the key MASK, which still differs when the original does.
    """
    if isinstance(value, list):
        return list(map(with_strays_gathered, value))
    if not isinstance(value, dict):
        return value
    if not is_secret(value):
        return {key: with_strays_gathered(item) for key, item in value.items()}
    secret = _gathered(value, (*_OPEN_FIELDS, "metadata", *DATA_FIELDS))
    for field in DATA_FIELDS:
        if mapping_at(secret, field):
            secret[field] = _gathered(secret[field], _proper_keys(secret[field]))
    if metadata := mapping_at(secret, "metadata"):
        known = (*_OPEN_METADATA, *_OTHER_METADATA, "labels", "annotations")
        metadata = secret["metadata"] = _gathered(metadata, known)
        for field in ("labels", "annotations"):
            if mapping_at(metadata, field):
                metadata[field] = _gathered(metadata[field], _proper_keys(metadata[field]))
    return secret


def stray_keys(secret: JsonObject) -> set[str]:
    """Return the keys of `secret` that `with_strays_gathered` hides."""

    def keys_in(value: JsonValue) -> set[str]:
        if isinstance(value, dict):
            return set(value).union(*map(keys_in, value.values()))
        return set().union(*map(keys_in, value)) if isinstance(value, list) else set()

    return keys_in(secret) - keys_in(with_strays_gathered(secret))


def _proper_keys(mapping: JsonObject) -> tuple[str, ...]:
    return tuple(
        key
        for key, value in mapping.items()
        if _KEY.fullmatch(key) and isinstance(value, (str, int, float))
    )


def _gathered(mapping: JsonObject, known: tuple[str, ...]) -> JsonObject:
    proper = {key: value for key, value in mapping.items() if key in known}
    strays = sorted(repr(entry) for entry in mapping.items() if entry[0] not in proper)
    return {**proper, MASK: " ".join(strays)} if strays else proper


def without_secrets(old: JsonValue, new: JsonValue) -> tuple[JsonValue, JsonValue]:
    """Mask the Secrets in two versions of a value. A mask in `new` says whether it changed."""
    if is_secret(old) or is_secret(new):
        return _masked_secret(old, old), _masked_secret(new, old)
    old_is, new_is = type(old), type(new)
    if dict in (old_is, new_is) and {old_is, new_is} <= {dict, type(None)}:
        was, now = old or {}, new or {}
        pairs = {key: without_secrets(was.get(key), now.get(key)) for key in {**was, **now}}
        return old and {k: pairs[k][0] for k in old}, new and {k: pairs[k][1] for k in new}
    if list in (old_is, new_is) and {old_is, new_is} <= {list, type(None)}:
        earlier = [None if index is None else old[index] for index in align(old or [], new or [])]
        return (
            old and [without_secrets(version, None)[0] for version in old],
            new and [without_secrets(*pair)[1] for pair in zip(earlier, new, strict=True)],
        )
    if {old_is, new_is} & {dict, list}:
        return without_secrets(old, None)[0], without_secrets(None, new)[1]
    return old, new


def secret_values(value: JsonValue) -> Iterator[str]:
    """Yield the values of every Secret in `value`, each both as it is and in base64."""
    if isinstance(value, dict) and is_secret(value):
        for text in _texts_in(value.get("stringData")):
            yield from (text, b64encode(text.encode()).decode())
        for text in _texts_in(value.get("data")):
            yield text
            with suppress(ValueError):
                yield b64decode(re.sub(r"\s", "", text), validate=True).decode()
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from secret_values(item)


def plain_secret_values(value: JsonValue) -> Iterator[str]:
    """Yield the values of every Secret in `value` once, decoded where they are valid base64."""
    if isinstance(value, dict) and is_secret(value):
        yield from _texts_in(value.get("stringData"))
        for text in _texts_in(value.get("data")):
            is_encoded = is_base64(digits := re.sub(r"\s", "", text))
            yield b64decode(digits).decode(errors="replace") if is_encoded else text
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from plain_secret_values(item)
    elif is_secret(value):
        yield str(value)


def _texts_in(data: JsonValue) -> list[str]:
    numbers = [str(value) for value in mapping_at(data).values() if type(value) in (int, float)]
    return [text for _, text in strings_in(data)] + numbers


def _masked_secret(body: JsonValue, earlier: JsonValue) -> JsonValue:
    if not isinstance(body, dict):
        return None if body is None else _mask(body, earlier)
    masked = _masked_but(_OPEN_FIELDS, body, earlier)
    if metadata := mapping_at(body, "metadata"):
        own, before = set(secret_values(body)), mapping_at(earlier, "metadata")
        masked["metadata"] = _masked_but(_OPEN_METADATA, metadata, before)
        masked["metadata"] |= {key: metadata[key] for key in _OTHER_METADATA if key in metadata}
        for field in ("labels", "annotations"):
            if entries := mapping_at(metadata, field):
                shown = [key for key in entries if _is_open(field, key, str(entries[key]), own)]
                masked["metadata"][field] = _masked_but(tuple(shown), entries, before.get(field))
    return masked


def _masked_but(shown: tuple[str, ...], mapping: JsonObject, earlier: JsonValue) -> JsonObject:
    def is_shown(key: str, value: JsonValue) -> bool:
        # A stray line below a plain string becomes part of it, after a blank.
        is_one_word = not re.search(r"(?<!,) ", str(value))
        return key in shown and not isinstance(value, (dict, list)) and is_one_word

    return {
        key: value if is_shown(key, value) else _mask(value, mapping_at(earlier).get(key))
        for key, value in mapping.items()
    }


def _is_open(field: str, key: str, value: str, own_values: set[str]) -> bool:
    if key == MASK or (value and value in own_values):
        return False
    if field == "labels":
        return "/" in key or not CREDENTIAL_HINT.search(key)
    return key.startswith(_OPEN_ANNOTATIONS)


def _mask(value: JsonValue, earlier: JsonValue) -> JsonValue:
    if isinstance(value, dict):
        return {key: _mask(item, mapping_at(earlier).get(key)) for key, item in value.items()}
    return MASK if earlier in (None, value) else MASK_CHANGED


def secret_as_stored(body: JsonObject) -> JsonObject:
    """Change `body` as the server would: a Secret's `stringData` joins its `data`."""
    if group_kind(body) == ("", "Secret") and mapping_at(body, "stringData"):
        given = body.pop("stringData").items()
        encoded = {key: base64.b64encode(str(value).encode()).decode() for key, value in given}
        body["data"] = mapping_at(body, "data") | encoded
    return body
