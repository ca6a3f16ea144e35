"""What the API server accepts as a name, a label key and a label value."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Literal, TypeAlias

from manifest_fixups._errors import ConfigError
from manifest_fixups.kube._api.kinds import Kind, is_built_in

_BASE64 = "[A-Za-z0-9+/]*={0,2}"
_DNS_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_LABEL_PART = r"[A-Za-z0-9](?:[-A-Za-z0-9_.]*[A-Za-z0-9])?"

DNS_LABEL_RULE = "at most 63 lower-case letters, digits and '-', with a letter or digit at each end"
LABEL_RULE = "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"
KEY_RULE = f"an optional DNS name and '/', then {LABEL_RULE}"

TextForm: TypeAlias = Literal["DNS label", "label key", "label value"]

_DNS_LABEL_KINDS = (("", "Namespace"), ("apps", "StatefulSet"))
_LONGEST_NAMES = {("batch", "CronJob"): 52, ("batch", "Job"): 63}
# These take any name that fits in a URL's path.
_FREE_GROUPS = (
    "rbac.authorization.k8s.io",
    "certificates.k8s.io",
    "apiregistration.k8s.io",
    "policy",
)
_FREE_KINDS = ("IPAddress", "LeaseCandidate", "StorageVersion")


def is_dns_label(text: str) -> bool:
    return len(text) <= 63 and bool(re.fullmatch(_DNS_LABEL, text))


def is_dns_subdomain(text: str) -> bool:
    return len(text) <= 253 and all(re.fullmatch(_DNS_LABEL, part) for part in text.split("."))


def is_path_segment(text: str) -> bool:
    return text not in (".", "..") and set(text).isdisjoint("/%")


@lru_cache(maxsize=1024)
def is_label_value(text: str) -> bool:
    return not text or (len(text) <= 63 and bool(re.fullmatch(_LABEL_PART, text)))


@lru_cache(maxsize=1024)
def is_key(text: str) -> bool:
    prefix, slash, name = text.rpartition("/")
    return bool(name) and is_label_value(name) and (not slash or is_dns_subdomain(prefix))


def broken_text_rule(text: str, form: TextForm) -> str | None:
    """Return the rule, in words, that `text` breaks as a `form`. None if it breaks none."""
    forms: dict[str, tuple[Callable[[str], bool], str]] = {
        "DNS label": (is_dns_label, DNS_LABEL_RULE),
        "label key": (is_key, KEY_RULE),
        "label value": (is_label_value, LABEL_RULE),
    }
    is_valid, rule = forms[form]
    return None if is_valid(text) else rule


def broken_name_rule(kind: Kind, name: str) -> str | None:
    """Return the rule, in words, that `name` breaks for an object of `kind`, or None."""
    if kind == ("", "Service"):
        is_valid = is_dns_label(name) and name[0].isalpha()
        return None if is_valid else f"start with a letter, and have {DNS_LABEL_RULE}"
    if kind in _DNS_LABEL_KINDS:
        return None if is_dns_label(name) else f"have {DNS_LABEL_RULE}"
    # OpenShift's aggregated servers have rules of their own.
    if (
        kind[0] in _FREE_GROUPS
        or kind == ("", "Event")
        or (is_built_in(*kind) and kind[1] in _FREE_KINDS)
        or kind[0].endswith(".openshift.io")
    ):
        return None if is_path_segment(name) else "not be '.' or '..', or hold '/' or '%'"
    longest = _LONGEST_NAMES.get(kind, 253)
    if len(name) > longest or not is_dns_subdomain(name):
        return f"be a DNS name of at most {longest} lower-case letters, digits, '-' and '.'"
    return None


def is_placeholder(text: object) -> bool:
    """Say whether argocd-vault-plugin may yet replace part of `text`."""
    return isinstance(text, str) and 0 <= text.find("<") < text.rfind(">")


def require_namespace(name: str) -> None:
    """Raise ConfigError unless `name` is valid for a namespace."""
    if not (isinstance(name, str) and is_dns_label(name)):
        raise ConfigError(f"{name!r} is no valid namespace: use {DNS_LABEL_RULE}")


def require_label(key: str, value: str = "") -> None:
    """Raise ConfigError unless `key` and `value` make a valid label."""
    if not is_key(key):
        raise ConfigError(f"{key!r} is no valid label key: use {KEY_RULE}")
    if not (isinstance(value, str) and is_label_value(value)):
        raise ConfigError(f"the value for the label {key} is not valid: use {LABEL_RULE}")


def require_annotation(key: str, value: str = "") -> None:
    """Raise ConfigError unless `key` and `value` make a valid annotation."""
    if not is_key(key.lower()):
        raise ConfigError(f"{key!r} is no valid annotation key: use {KEY_RULE}")
    if not isinstance(value, str):
        raise ConfigError(f"the value for the annotation {key} must be a string")


def shorten_label(value: str) -> str:
    """Cut `value` to the 63 bytes of a label, as Argo CD does."""
    if len(value.encode()) <= 63:
        return value
    return re.sub(r"[^A-Za-z0-9]+\Z", "", value.encode()[:63].decode(errors="ignore"))
