"""What the API server accepts as a name, a label key and a label value."""

from __future__ import annotations

import re

from manifest_fixups._errors import ConfigError

_DNS_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_LABEL_PART = r"[A-Za-z0-9](?:[-A-Za-z0-9_.]*[A-Za-z0-9])?"

DNS_LABEL_RULE = "at most 63 lower-case letters, digits and '-', with a letter or digit at each end"
LABEL_RULE = "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"
KEY_RULE = f"an optional DNS name and '/', then {LABEL_RULE}"


def is_dns_label(text: str) -> bool:
    return len(text) <= 63 and bool(re.fullmatch(_DNS_LABEL, text))


def is_dns_subdomain(text: str) -> bool:
    return len(text) <= 253 and all(re.fullmatch(_DNS_LABEL, part) for part in text.split("."))


def is_label_value(text: str) -> bool:
    return not text or (len(text) <= 63 and bool(re.fullmatch(_LABEL_PART, text)))


def is_key(text: str) -> bool:
    prefix, slash, name = text.rpartition("/")
    return bool(name) and is_label_value(name) and (not slash or is_dns_subdomain(prefix))


def is_placeholder(text: object) -> bool:
    """Whether argocd-vault-plugin may yet replace part of this value."""
    return isinstance(text, str) and 0 <= text.find("<") < text.rfind(">")


def require_namespace(name: str) -> None:
    if not (isinstance(name, str) and is_dns_label(name)):
        raise ConfigError(f"{name!r} is no valid namespace: use {DNS_LABEL_RULE}")


def require_label(key: str, value: str = "") -> None:
    if not is_key(key):
        raise ConfigError(f"{key!r} is no valid label key: use {KEY_RULE}")
    if not (isinstance(value, str) and is_label_value(value)):
        raise ConfigError(f"the value for the label {key} is not valid: use {LABEL_RULE}")


def require_annotation(key: str, value: str = "") -> None:
    if not is_key(key.lower()):
        raise ConfigError(f"{key!r} is no valid annotation key: use {KEY_RULE}")
    if not isinstance(value, str):
        raise ConfigError(f"the value for the annotation {key} must be a string")


def shorten_label(value: str) -> str:
    """Cut a value to 63 bytes as Argo CD does."""
    if len(value.encode()) <= 63:
        return value
    return re.sub(r"[^A-Za-z0-9]+\Z", "", value.encode()[:63].decode(errors="ignore"))
