"""Reads the host names in a text: where each is, what it may address, and how certain that is.

Moves, renames, previews and the sync plan all use this reader, so they agree on what an address is.
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from manifest_fixups.kube._pods.texts import Text

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

# A label may hold variables, as in db-$(INDEX).
_LABEL = r"(?:[\w*-]|\$\(\w+\)|\$\{\w+\}|\$(?=\w))+"
# The first three choices skip an escape or a shell's `:-`, right after which a name may start.
_DOTTED_NAME = re.compile(rf"\\[nrt]|%[0-9A-F]{{2}}|:-|(?P<name>{_LABEL}(?:\.{_LABEL})*)", re.ASCII)
_POD_LABEL = re.compile(r".*-[0-9]+|.*\$.*|\*")
_SERVICE_VARIABLE = re.compile(
    r"\$[({]?(?P<service>[A-Z0-9_]+?)_SERVICE_(?:HOST\b|PORT(?:_\w+|\b))"
)
_PRIVATE_SUFFIXES = (
    "internal",
    "local",
    "localdomain",
    "lan",
    "corp",
    "example",
    "test",
    "invalid",
)

_HOST_WORD = (
    r"(?:host|hostname|addr|address|server|server_?name|endpoint|url|uri|upstream|broker|peer|seed"
    r"|domain|fqdn|dnsname|commonname|proxy|join_?member)(?:e?s)?"
)
_HOST_KEY = re.compile(rf"{_HOST_WORD}$")
# This is the start of a setting such as `host=`, `"server": "` or `-h `, and perhaps of a list.
_AFTER_HOST_KEY = re.compile(
    rf"""(?:{_HOST_WORD}["']?\s*[:= ]|\s["']?-h["']?)\s*(?:[\[(]\s*|- )?["']?"""
    r"""(?:[\w.:-]+["']?,\s*["']?)*$""",
    re.IGNORECASE,
)
_IN_URL = re.compile(r"(?://|%2F%2F)(?:[^/\s]*(?:@|%40))?(?:[\w.:-]+,)*$|:[^/\s]*@$|\w\($")
_PORT = re.compile(r":(?:[0-9]{1,5}(?![\w.@])|\$)")
_PORT_VARIABLE = re.compile(r"""["']? ["']?\$[({]?\w*PORT""")
_LOGIN_END = re.compile(r"(?::[^/\s]*)?@")
_NUMBER = re.compile(r"[: ]([0-9]{1,5})(?![\w.@])")
# These programs take a host and its port as two words.
_AFTER_PROBE = re.compile(r"\b(?:nc|ncat|netcat|telnet)(?: +-\w+| +[0-9]+)* +$")
_TEMPLATED_DOMAIN = re.compile(r"\.[$%{<]")


@dataclass(frozen=True)
class Address:
    """One way to read a host name as `[POD.]SERVICE[.NAMESPACE][.svc...]`.

    The namespace is empty for a Service in the caller's own. `domain` is empty or starts with svc.
    """

    pod: str
    service: str
    namespace: str
    domain: str = ""

    def __str__(self) -> str:
        return ".".join(filter(None, (self.pod, self.service, self.namespace, self.domain)))


@dataclass(frozen=True)
class Host:
    """A `name` of one or more DNS labels, which starts at the index `start` of a `text`."""

    text: Text
    start: int
    name: str

    @property
    def end(self) -> int:
        return self.start + len(self.name)

    @property
    def labels(self) -> list[str]:
        return self.name.split(".")

    @property
    def port(self) -> str | None:
        """The number that is written as its port, if there is one."""
        value = self.text.value
        takes_port = value.startswith(":", self.end) or _AFTER_PROBE.search(self._before)
        number = _NUMBER.match(value, self.end) if takes_port else None
        return number[1] if number else None

    @property
    def is_outside_cluster(self) -> bool:
        """Whether it is a name in a public or a private domain, such as db.example.com."""
        labels = self.labels
        if len(labels) < 2 or "svc" in labels or "cluster" in labels[-2:]:
            return False
        return labels[-1] in _PRIVATE_SUFFIXES or bool(_suffixes().publicsuffix(labels[-1]))

    def addresses(self) -> list[Address]:
        """Return each way in which the name could address a Service, the likeliest first."""
        labels = self.labels
        if "svc" in labels[1:]:
            cut = labels.index("svc", 1)
            *pod, service, namespace = ["", *labels[:cut]]
            return [Address(".".join(pod[1:]), service, namespace, ".".join(labels[cut:]))]
        found = [Address("", labels[0], "".join(labels[1:]))] if len(labels) <= 2 else []
        if len(labels) in (2, 3) and _POD_LABEL.fullmatch(labels[0]):
            found.append(Address(labels[0], labels[1], "".join(labels[2:])))
        return found

    def is_certain(self, ports: Container[str] | None = None) -> bool:
        """Say whether the name ends in .svc, is in a URL, has a port, or is set as a host.

        Where the `ports` that it answers on are known, no other number counts as a port.
        """
        if "svc" in self.labels[1:]:
            return True
        value, before, end = self.text.value, self._before, self.end
        if _TEMPLATED_DOMAIN.match(value, end):
            return False
        has_port = bool(_PORT.match(value, end))
        if _IN_URL.search(before) and (has_port or not before.endswith("(")):
            return has_port or not _LOGIN_END.match(value, end)
        if before.endswith("/") or re.search(r"image\W*$", before, re.IGNORECASE):
            return False
        is_image = "image" in self.text.name.lower()
        if self.port and ports:
            return (self.port in ports and not is_image) or self._is_set_as_host()
        if has_port:
            # A name without dots before one digit is more likely an image and its tag.
            is_tag = "." not in self.name and len(self.port or "") == 1
            return not (is_image or is_tag)
        return bool(self.port or _PORT_VARIABLE.match(value, end)) or self._is_set_as_host()

    @property
    def _before(self) -> str:
        return self.text.value[max(0, self.start - 200) : self.start]

    def _is_set_as_host(self) -> bool:
        if _AFTER_HOST_KEY.search(self._before):
            return True
        ends_entry = self.port or self.text.value[self.end : self.end + 1] in ",/ \n"
        is_entry = ends_entry and re.fullmatch(r"(?:[\w.:-]+[, ]+)*", self._before)
        key = self.text.plain_name
        names_service = key.endswith(("service", "servicename")) and "otel" not in key
        is_host_key = _HOST_KEY.search(key) or self.text.name == "-h"
        return bool(is_entry and (is_host_key or (names_service and "." in self.name)))


def hosts_in(text: Text, labels: Container[str] | None = None) -> Iterator[Host]:
    """Yield the names in `text` that may be hosts, or only those with one of these `labels`."""
    for found in _DOTTED_NAME.finditer(text.value):
        name = found["name"]
        if name and (labels is None or any(label in labels for label in name.split("."))):
            yield Host(text, found.start(), name)


def service_variables(text: str) -> Iterator[re.Match[str]]:
    """Yield each use of a variable such as $(DB_SERVICE_HOST). The group `service` is "DB"."""
    return _SERVICE_VARIABLE.finditer(text)


def variable_prefix(service: str) -> str:
    """Return how the variables start that the kubelet gives each pod for a `service`."""
    return service.upper().replace("-", "_")


def is_public_suffix(domain: str) -> bool:
    """Say whether anyone can register a name directly below `domain`, as below co.uk."""
    return "." not in domain or _suffixes().publicsuffix(domain) == domain


@cache
def _suffixes() -> PublicSuffixList:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_unknown=False)
