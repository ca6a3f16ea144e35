"""The forms that Kubernetes asks of strings."""

import re
from collections.abc import Callable
from typing import NamedTuple

from manifest_fixups.kube._api.formats import is_cidr, is_ip_address, is_unambiguous
from manifest_fixups.kube._api.names import (
    DNS_LABEL_RULE,
    KEY_RULE,
    LABEL_RULE,
    is_dns_label,
    is_dns_subdomain,
    is_key,
    is_label_value,
    is_path_segment,
)


class Form(NamedTuple):
    holds: Callable[[str], object]
    words: str


def matching(pattern: str, words: str) -> Form:
    return Form(lambda text: re.fullmatch(pattern, text, re.ASCII | re.DOTALL), words)


def _is_port_name(text: str) -> bool:
    return len(text) <= 15 and is_dns_label(text) and "--" not in text and text.islower()


DNS_LABEL = Form(is_dns_label, f"a name of {DNS_LABEL_RULE}")
DNS_NAME = Form(
    is_dns_subdomain, "a DNS name of at most 253 lower-case letters, digits, '-' and '.'"
)
SERVICE_NAME = Form(
    lambda text: is_dns_label(text) and text[0].isalpha(),
    f"a name of {DNS_LABEL_RULE}, and a letter first",
)
WILDCARD_HOST = Form(
    lambda text: is_dns_subdomain(text.removeprefix("*.")),
    f"{DNS_NAME.words}, or one after '*.'",
)
PORT_NAME = Form(
    _is_port_name, "a name of at most 15 lower-case letters, digits and single '-', with a letter"
)
LABEL_KEY = Form(is_key, KEY_RULE)
LABEL_VALUE = Form(is_label_value, LABEL_RULE)
PATH_SEGMENT = Form(is_path_segment, "a name without '/' or '%'")
CONFIG_KEY = matching(r"(?!\.$|\.\.)[-._a-zA-Z0-9]{1,253}", "letters, digits, '-', '_' and '.'")
VARIABLE = matching(r"[ -<>-~]+", "printable ASCII without '='")
PLAIN_VARIABLE = matching(
    r"(?!\.$|\.\.)[-._a-zA-Z][-._a-zA-Z0-9]*",
    "letters, digits, '-', '_' and '.', and no digit first",
)
HEADER_NAME = matching(r"[-A-Za-z0-9]+", "letters, digits and '-'")
NO_STEP_UP = Form(lambda text: ".." not in text.split("/"), "a path without '..'")
RELATIVE_PATH = Form(
    lambda text: not text.startswith("/") and NO_STEP_UP.holds(text), "a relative path without '..'"
)
FILE_IN_VOLUME = Form(
    lambda text: RELATIVE_PATH.holds(text) and not text.startswith(".."), RELATIVE_PATH.words
)
ABSOLUTE_PATH = matching("/.*", "a path that starts with '/'")
IP_ADDRESS = Form(is_ip_address, "an IP address")
CIDR = Form(is_cidr, "a range such as 10.0.0.0/8")
STRICT_ADDRESS = Form(is_unambiguous, "free of leading zeros, and not IPv4 within IPv6")
STRICT_RANGE = Form(
    lambda text: is_unambiguous(text.strip()),
    "free of leading zeros, and the first address of its range",
)
PREFIXED_PATH = Form(
    lambda text: (
        is_dns_subdomain(text.partition("/")[0])
        and re.fullmatch(r"[-\w/.~%!$&'()*+,;=:]+", text.partition("/")[2], re.ASCII)
    ),
    "a name such as example.com/controller",
)
PERCENT = matching("[0-9]+%", "a number, or a percentage such as 25%")
