"""What a scalar means to Kubernetes, which reads YAML with go-yaml v2 and converts it to JSON."""

from __future__ import annotations

import re

from manifest_fixups._data import JsonObject, JsonValue

_INFINITY = float("inf")
_INT64 = range(-(2**63), 2**63)
_CORE_TAG = "tag:yaml.org,2002:"

WORDS: JsonObject = {
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "on", "On", "ON"), True),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "off", "Off", "OFF"), False),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys(("", "~", "null", "Null", "NULL"), None),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), float("nan")),
    **dict.fromkeys((".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF"), _INFINITY),
    **dict.fromkeys(("-.inf", "-.Inf", "-.INF"), -_INFINITY),
}
# A plain scalar that is not in WORDS, and starts with none of these, is a string.
NUMBER_STARTS = frozenset("0123456789+-.")

_FLOAT = r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?"


def read_value(text: str, tag: str | None, plain: bool) -> JsonValue:
    """Return a scalar's JSON value. Raises ValueError, quoting nothing, if kubectl refuses it."""
    if (
        plain
        and not tag
        and len(text) < 10
        and text.isascii()
        and text.isdigit()
        and text[0] != "0"
    ):
        return int(text)  # This is the commonest number, and needs none of the rules below.
    value = _resolve(text, tag, plain)
    return json_number(value) if type(value) in (int, float) else value


def read_key(text: str, tag: str | None, plain: bool) -> str:
    """Return the string that a scalar becomes as a mapping key: `on` is "true", `0755` is "493"."""
    value = _resolve(text, tag, plain)
    if value is None or (type(value) is int and value not in _INT64):
        raise ValueError("a key is null or too large a number; quote it")
    return _float32_text(value) if isinstance(value, float) else as_text(value)


def as_text(value: object) -> str:
    """Return a scalar value as the string that it is written as."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(value) if isinstance(value, (str, int, float)) else ""


def json_number(number: float) -> float:
    """Return a number as it is after Go's JSON: 1.0 is 1, and past 64 bits digits are lost."""
    if isinstance(number, int) and -(2**63) <= number < 2**63:
        return number
    if not abs(number) <= 1.7976931348623157e308:
        raise ValueError("JSON has no infinity and no NaN; quote the value")
    number = float(number)
    if not number.is_integer() or abs(number) >= 1e21:
        return number
    if abs(number) < 2**53:
        return int(number)
    from decimal import Decimal

    return int(Decimal(repr(number)))


def _resolve(text: str, tag: str | None, plain: bool) -> JsonValue:
    if tag is None:
        return _implicit(text) if plain else text
    name = tag[len(_CORE_TAG) :] if tag.startswith(_CORE_TAG) else ""
    if name == "binary":
        return _binary(text)
    wanted = {"int": int, "float": float, "bool": bool, "null": type(None)}.get(name)
    if wanted is None:
        return text
    value = _implicit(text)
    if wanted is float and type(value) is int:
        return float(value)
    if type(value) is not wanted:
        raise ValueError(f"a value does not fit its !!{name} tag")
    return value


def _implicit(text: str) -> JsonValue:
    if text in WORDS:
        return WORDS[text]
    if text[0] not in NUMBER_STARTS or not text.isascii():
        return text
    if text[0] == "." and re.search(r"(?<![0-9])_|_(?![0-9])", text):
        return text  # after a leading dot, Go takes an underscore only between digits
    digits = text.replace("_", "")
    if (integer := _integer(digits)) is not None:
        return integer
    if re.fullmatch(_FLOAT, digits) and abs(number := float(digits)) != _INFINITY:
        return number
    return text


def _integer(digits: str) -> int | None:
    if digits.startswith(("0b-", "0b+")):
        digits = f"{digits[2]}0b{digits[3:]}"
    unsigned = digits[1:] if digits[0] in "+-" else digits
    if not unsigned.isalnum() or len(unsigned.lstrip("0xXoObB")) > 64:
        return None
    try:
        value = int(digits, 8 if unsigned[0] == "0" and unsigned.isdigit() else 0)
    except ValueError:
        return None
    return value if value in _INT64 or (digits == unsigned and value < 2**64) else None


def _binary(text: str) -> str:
    from base64 import b64decode

    try:
        raw = b64decode(text.replace("\n", ""), validate=True)
    except ValueError:
        raise ValueError("a !!binary value is not base64") from None
    # Go replaces each invalid byte, where Python's "replace" would take a run of them.
    return re.sub("[\udc80-\udcff]", "\ufffd", raw.decode(errors="surrogateescape"))


def _float32_text(number: float) -> str:
    """Format a number as Go's shortest %g does for a 32-bit float."""
    import struct

    if number != number:
        return ".nan"
    if abs(number) >= 3.4028235677973366e38:
        return ".inf" if number > 0 else "-.inf"
    packed = struct.pack("f", number)
    single = struct.unpack("f", packed)[0]
    for places in range(9):
        text = f"{single:.{places}e}"
        if abs(float(text)) < 3.4028235677973366e38 and struct.pack("f", float(text)) == packed:
            break
    exponent = int(text.partition("e")[2])
    return f"{float(text):.{max(places - exponent, 0)}f}" if -4 <= exponent < 6 else text
