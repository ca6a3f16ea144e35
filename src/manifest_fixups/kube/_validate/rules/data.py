"""Rules for ConfigMaps and Secrets."""

import base64
import json

from manifest_fixups.kube._api.formats import is_base64
from manifest_fixups.kube._api.names import is_placeholder
from manifest_fixups.kube._validate import forms
from manifest_fixups.kube._validate.field import Field

_MOST_BYTES = 1 << 20
_KEYS_OF_TYPES = {
    "kubernetes.io/tls": ("tls.crt", "tls.key"),
    "kubernetes.io/ssh-auth": ("ssh-privatekey",),
    "kubernetes.io/dockercfg": (".dockercfg",),
    "kubernetes.io/dockerconfigjson": (".dockerconfigjson",),
}


def config_map(body: Field) -> None:
    _content(body, plain="data", encoded="binaryData")
    for entry in body["binaryData"].entries():
        if body["data"][str(entry.key)].value is not None:
            entry.fail("is a key of data too")


def secret(body: Field) -> None:
    content, sort = _content(body, plain="stringData", encoded="data"), body["type"].text
    if body["data"].is_unknown or body["stringData"].is_unknown:
        return
    for key in _KEYS_OF_TYPES.get(sort or "", ()):
        place = body["stringData" if body["stringData"][key] else "data"][key]
        if key not in content or (key == "ssh-privatekey" and content[key] == b""):
            place.fail(f"is required in a Secret of type {sort}")
        elif key.startswith(".docker") and not _may_be_json_mapping(content[key]):
            place.fail("must be a JSON object")
    if sort == "kubernetes.io/basic-auth" and not content.keys() & {"username", "password"}:
        body["data"].fail(f"must have a username or a password in a Secret of type {sort}")
    if sort == "kubernetes.io/service-account-token":
        account = body["metadata"]["annotations"]["kubernetes.io/service-account.name"]
        account.required(f"in a Secret of type {sort}")


def _content(body: Field, plain: str, encoded: str) -> dict[str | int, bytes | None]:
    """Each key's bytes, or None where they are not known yet."""
    content: dict[str | int, bytes | None] = {}
    for field in body.given(encoded, plain):
        field.keys_fit(forms.CONFIG_KEY)
        for entry in field.entries():
            text = "" if entry.value is None else entry.value
            if not isinstance(text, str) or (field.key == encoded and not is_base64(text)):
                content[entry.key] = None
            else:
                content[entry.key] = text.encode() if field.key == plain else base64.b64decode(text)
    if sum(len(each or b"") for each in content.values()) > _MOST_BYTES:
        body["data"].fail(f"must hold at most {_MOST_BYTES} bytes")
    return content


def _may_be_json_mapping(content: bytes | None) -> bool:
    if content is None or is_placeholder(content.decode(errors="replace")):
        return True
    try:
        return isinstance(json.loads(content), (dict, type(None)))
    except (ValueError, RecursionError):
        return False
