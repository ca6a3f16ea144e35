"""Keeps the values of Secrets out of snapshots, while a change of one is still noticed."""

import hashlib
import re
from collections.abc import Iterable

from manifest_fixups._data import JsonValue, mapping_at
from manifest_fixups._model import Manifest, Resource
from manifest_fixups.analysis._diff.masker import Masker
from manifest_fixups.kube._api.secrets import DATA_FIELDS, is_secret, secret_values, spells_a_secret

MASKED = "<masked>"
_HIDDEN = re.compile(rf"{MASKED}|<hash [0-9a-f]{{16}}>")
_ROUNDS = 20_000  # A slow hash makes it dear to guess a password from a repository.


def masker_for(resources: Iterable[Resource]) -> Masker:
    values = (text for each in resources for text in secret_values(each.read()))
    return Masker(text for text in values if not _HIDDEN.fullmatch(text))


def without_values(resources: Iterable[Resource], masker: Masker) -> Manifest:
    """Copies with a hash for each value of a Secret, and a mask wherever one is repeated."""
    result = Manifest()
    for resource in resources:
        body = resource.read()
        identity = {k: v for k, v in mapping_at(body, "metadata").items() if k.startswith("name")}
        hidden = {
            **_hidden(body, str(resource), masker),
            "apiVersion": resource.api_version,
            "kind": resource.kind,
        }
        if identity:
            hidden["metadata"] |= identity
        # It is written anew from the data, since a comment or an anchor could hold a value.
        has_one = spells_a_secret(resource.text) or masker.text(resource.text) != resource.text
        result.add(hidden if has_one or hidden != body else resource.copy())
    return result


def _hidden(value: JsonValue, salt: str, masker: Masker) -> JsonValue:
    if isinstance(value, list):
        return [_hidden(item, salt, masker) for item in value]
    if not isinstance(value, dict):
        return _hash(value, salt) if is_secret(value) else masker.value(value)
    holds_values = DATA_FIELDS if is_secret(value) else ()
    return {
        key: _hashes(item, salt) if key in holds_values else _hidden(item, salt, masker)
        for key, item in value.items()
    }


def _hashes(data: JsonValue, salt: str) -> JsonValue:
    if not isinstance(data, dict):
        return _hash(data, salt)
    return {key: _hash(value, f"{salt}/{key}") for key, value in data.items()}


def _hash(value: JsonValue, salt: str) -> JsonValue:
    if value in (None, "") or _HIDDEN.fullmatch(str(value)):
        return value
    digest = hashlib.pbkdf2_hmac("sha256", ascii(value).encode(), salt.encode(), _ROUNDS)
    return f"<hash {digest.hex()[:16]}>"
