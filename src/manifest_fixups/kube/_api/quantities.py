"""Quantities such as 500m and 2Gi."""

import re
from decimal import Decimal

from manifest_fixups._data import JsonValue

_QUANTITY = re.compile(
    r"([+-]?)([0-9]*\.?[0-9]*)(?:([KMGTPE])i|([numkMGTPE]?)|[eE]([+-]?[0-9]{1,4}))"
)
_EXPONENTS = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}


def parse_quantity(value: object) -> Decimal | None:
    """Return the amount that `value` means, or None if the API server would not read it."""
    if isinstance(value, bool) or not isinstance(value, (str, int, float)):
        return None
    if not (text := str(value).strip()) or not (found := _QUANTITY.fullmatch(text)):
        return None
    sign, digits, binary, decimal, exponent = found.groups()
    number = Decimal(sign + (digits if digits.strip(".") else "0"))
    if binary:
        return number * (1 << 10 * ("KMGTPE".index(binary) + 1))
    return number.scaleb(int(exponent) if exponent else _EXPONENTS[decimal])


def stored_quantity(value: JsonValue) -> JsonValue:
    """Return a quantity as the server writes it, which keeps a suffix binary or decimal."""
    if (amount := parse_quantity(value)) is None:
        return value
    if str(value).endswith("i") and amount and amount % 1024 == 0:
        power = max(n for n in range(1, 7) if amount % 1024**n == 0)
        return f"{int(amount) // 1024**power}{'KMGTPE'[power - 1]}i"
    nanos = int(amount.scaleb(9).to_integral_value("ROUND_UP"))
    power = max(n for n in range(10) if nanos % 1000**n == 0) if nanos else 3
    return f"{nanos // 1000**power}{('n', 'u', 'm', '', *'kMGTPE')[power]}"
