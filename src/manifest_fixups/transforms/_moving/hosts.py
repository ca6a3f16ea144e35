"""Tells whether a name in a text stands there as a host."""

import re
from collections.abc import Container

from manifest_fixups.kube._pods import Text

LABEL = r"[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?"
# A name may also start right after a shell's `:-`, an escaped line break or a percent escape.
START = r"(?:(?<![\w\\%-])|(?<=:-)|(?<=\\[nt])|(?<=%[0-9A-F]{2}))"

_FOR_A_HOST = (
    r"(?:host|hostname|addr|address|server|server_?name|endpoint|url|uri|upstream|broker|peer|seed"
    r"|domain|fqdn|dnsname|commonname|proxy)(?:e?s)?"
)
_HOST_KEY = re.compile(rf"{_FOR_A_HOST}$")
# This is the start of a setting such as `host=`, `"server": "` or `-h `, and perhaps of a list.
_AFTER_A_HOST_KEY = re.compile(
    rf"""(?:{_FOR_A_HOST}["']?\s*[:= ]|\s-h)\s*\[?["']?(?:[\w.:-]+["']?,\s*["']?)*$""", re.I
)
_IN_A_URL = re.compile(r"(?://|%2F%2F)(?:[^/\s]*(?:@|%40))?(?:[\w.:-]+,)*$|:[^/\s]*@$|\w\($")
_PORT = re.compile(r":(?:[0-9]{1,5}(?![\w.@])|\$)")
_NUMBER = re.compile(r"[: ]([0-9]{1,5})(?![\w.@])")
# These programs take a host and its port as two words.
_AFTER_A_PROBE = re.compile(r"\b(?:nc|ncat|netcat|telnet)(?: +-\w+| +[0-9]+)* +$")
_A_PODS_VARIABLE = re.compile(r"[a-z0-9-]*\$[({]?\w+[)}]?\.$")


def plain_name(text: Text) -> str:
    return re.sub("[^a-z]", "", text.name.lower())


def stands_as_host(text: Text, start: int, end: int, ports: Container[str] | None = None) -> bool:
    """Whether what is between `start` and `end` is in a URL, before a port, or set as a host.

    Where its `ports` are known, no other number counts as one.
    """
    value = text.value
    before = _A_PODS_VARIABLE.sub("", value[max(0, start - 200) : start])
    is_dotted = "." in value[start:end]
    if _IN_A_URL.search(before) and not (before.endswith("(") and not _PORT.match(value, end)):
        return not value.startswith(("@", ":"), end) or bool(_PORT.match(value, end))
    if before.endswith("/") or re.search(r"image\W*$", before, re.IGNORECASE):
        return False
    may_have_a_port = value.startswith(":", end) or _AFTER_A_PROBE.search(before)
    number = _NUMBER.match(value, end) if ports and may_have_a_port else None
    if number and ports:
        if number[1] in ports and "image" not in text.name.lower():
            return True
    elif _PORT.match(value, end):
        # A bare name before one digit is more likely an image and its tag.
        is_tag = not is_dotted and re.match(r":[0-9]\b", value[end:])
        return "image" not in text.name.lower() and not is_tag
    ends_an_entry = number or value[end : end + 1] in ",/ \n"
    is_an_entry = ends_an_entry and re.fullmatch(r"(?:[\w.:-]+[, ]+)*", before)
    name = plain_name(text)
    is_a_service = is_dotted and name.endswith(("service", "servicename")) and "otel" not in name
    is_so_named = is_an_entry and (_HOST_KEY.search(name) or is_a_service or text.name == "-h")
    return bool(is_so_named or _AFTER_A_HOST_KEY.search(before))
