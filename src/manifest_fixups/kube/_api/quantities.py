"""Quantities such as 500m and 2Gi."""

import re
from decimal import Decimal

_QUANTITY = re.compile(
    r"([+-]?)([0-9]*\.?[0-9]*)(?:([KMGTPE])i|([numkMGTPE]?)|[eE]([+-]?[0-9]{1,4}))"
)
_EXPONENTS = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}


def parse_quantity(value: object) -> Decimal | None:
    """The amount that `value` stands for, or None if the API server would not read it."""
    if isinstance(value, bool) or not isinstance(value, (str, int, float)):
        return None
    if not (text := str(value).strip()) or not (found := _QUANTITY.fullmatch(text)):
        return None
    sign, digits, binary, decimal, exponent = found.groups()
    number = Decimal(sign + (digits if digits.strip(".") else "0"))
    if binary:
        return number * (1 << 10 * ("KMGTPE".index(binary) + 1))
    return number.scaleb(int(exponent) if exponent else _EXPONENTS[decimal])
