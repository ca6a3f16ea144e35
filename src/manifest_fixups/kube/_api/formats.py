"""The string formats that the API server validates. It ignores any other."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Callable
from datetime import date

from manifest_fixups.kube._api.names import _BASE64

_DURATION = (
    r"\d\.?\s*([nuµμm]?s|[mhdw]|hr|wk|(nano|micro|milli|sec|min|hour|day|week)[a-z]*)(?![a-z])"
)
_CLOCK = r"([01]\d|2[0-3]):[0-5]\d:[0-5]\d([.,]\d+)?(Z|[+-]\d\d:\d\d)"
_SCHEME = "[a-zA-Z][-+.a-zA-Z0-9]*:"
_URI = re.compile(
    rf"(?:{_SCHEME}//(?P<authority>[^/?]*)|{_SCHEME}(?!/)[^?]*|(?:{_SCHEME})?(?=/))"
    r"(?P<path>/[^?]*)?(?:\?.*)?"
)
_IN_A_HOST = r"""(?:[-\w.~!$&'()*+,;=<>"\[\]]|[^\x00-\x7f]|%(?:25|[89a-fA-F][0-9a-fA-F]))"""
_AUTHORITY = re.compile(
    r"(?:(?:[-a-zA-Z0-9._:~!$&'()*+,;=@]|%[0-9a-fA-F]{2})*@)?"
    rf"(?:\[[^\s/\]]*\](?::[0-9]*)?|(?!\[)(?:(?:{_IN_A_HOST}|:)*:[0-9]*|{_IN_A_HOST}*))"
)


def is_base64(text: str) -> bool:
    text = text.replace("\n", "").replace("\r", "")
    return len(text) % 4 == 0 and bool(re.fullmatch(_BASE64, text))


def is_date(text: str) -> bool:
    return bool(re.fullmatch(r"\d{4}-\d\d-\d\d", text)) and _parses(date.fromisoformat)(text)


def is_time(text: str) -> bool:
    day, _, clock = text.partition("T")
    return is_date(day) and bool(re.fullmatch(_CLOCK, clock, re.ASCII))


def _parses(parse: Callable[[str], object]) -> Callable[[str], bool]:
    def holds(text: str) -> bool:
        try:
            parse(text)
        except ValueError:
            return False
        return True

    return holds


def _address(parse: Callable[[str], object]) -> Callable[[str], bool]:
    # The server still accepts an IPv4 address with leading zeros.
    return lambda text: (
        "%" not in text and _parses(parse)(re.sub(r"(?<![0-9a-fA-F])0+(?=[0-9])", "", text))
    )


def _matches(pattern: str) -> Callable[[str], bool]:
    return lambda text: bool(re.fullmatch(pattern, text, re.DOTALL | re.IGNORECASE))


is_ip_address = _address(ipaddress.ip_address)


def is_cidr(text: str) -> bool:
    return text.partition("/")[2].isdigit() and _address(ipaddress.ip_interface)(text)


def is_unambiguous(text: str) -> bool:
    """Say whether all programs read an address or a range alike."""
    try:
        first = ipaddress.ip_network(text).network_address
    except ValueError:
        return False
    return not getattr(first, "ipv4_mapped", None) and not re.search("/0[0-9]", text)


def is_request_uri(text: str) -> bool:
    """Say whether Go's ParseRequestURI accepts a text."""
    if re.search(r"[\x00-\x1f\x7f]", text) or not (parts := _URI.fullmatch(text)):
        return text == "*"
    has_a_bad_escape = re.search("%(?![0-9a-fA-F]{2})", parts["path"] or "")
    return not has_a_bad_escape and bool(_AUTHORITY.fullmatch(parts["authority"] or ""))


# Where the server's grammar is intricate, these are more lenient than it is.
FORMATS: dict[str, Callable[[str], bool]] = {
    "byte": is_base64,
    "cidr": is_cidr,
    "date": is_date,
    "datetime": lambda text: is_time(text.upper()),
    "duration": lambda text: text == "0" or bool(re.search(_DURATION, text, re.IGNORECASE)),
    "email": lambda text: "@" in text[1:-1],
    "hostname": _matches(r"[^\s_/:]{1,255}"),
    "ipv4": lambda text: "." in text and is_ip_address(text),
    "ipv6": lambda text: ":" in text and is_ip_address(text),
    "mac": _matches(r"[0-9a-f]{2,4}([-:.][0-9a-f]{2,4}){2,19}"),
    "uri": is_request_uri,
    "uuid": _matches(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}"),
}
