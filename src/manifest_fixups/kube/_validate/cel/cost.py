"""Estimates how much memory a CEL expression may take, before it is evaluated.

The server stops an expression that costs too much. This engine limits only its iterations, so a
few calls that each multiply a string could take all memory.
"""

import re
from collections.abc import Iterator
from math import prod

_MOST_BYTES = 100 << 20
_MOST_ITERATIONS = 10_000
_BYTES_OF_AN_ITEM = 32
_LITERAL = r"""(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
_REPLACE = re.compile(rf"\.\s*replace\s*\(\s*(?:({_LITERAL})\s*,\s*({_LITERAL})\s*[,)])?")
_BINDING = re.compile(r"\.\s*(?:bind|map|optMap|optFlatMap)\s*\(\s*(\w+)")
_JOIN = re.compile(rf"\.\s*join\s*\(\s*(?:({_LITERAL})?\s*(\)))?")
_LOOP = re.compile(r"\.\s*(?:map|join|flatten)\s*\(")
_RANGE = re.compile(r"\.\s*range\s*\(\s*(?:(\d{1,12})\s*\))?")
_GROWTH = (_REPLACE, _BINDING, _LOOP, _RANGE)


def is_too_costly(expression: str, variables: object) -> bool:
    """Say whether the largest value that an expression could make is past the limit."""
    if not any(call.search(expression) for call in _GROWTH):
        return False
    sizes = list(_sizes(variables))
    longest = max(len(expression), *(size for size, is_text in sizes if is_text), 1)
    items = max(expression.count(","), *(size for size, is_text in sizes if not is_text), 1)
    items = max([items, *(int(count or _MOST_ITERATIONS) for count in _RANGE.findall(expression))])
    largest = max(longest, items * _BYTES_OF_AN_ITEM)
    growth = prod(_growth(old, new, longest) for old, new in _REPLACE.findall(expression))
    if re.search("split|findAll", expression):
        # Each character may become an item, and get a separator when the items are joined.
        items = max(items, longest)
        growth *= prod(
            len(text) - 1 if text else 1 if end else longest
            for text, end in _JOIN.findall(expression)
        )
    loops = min(items ** len(_LOOP.findall(expression)), max(items, _MOST_ITERATIONS))
    # Each use of a bound name may be one more copy of its value.
    can_join = re.search(r"\+|format|join|flatten", expression)
    copies = prod(_uses(name, expression) for name in _BINDING.findall(expression) if can_join)
    return largest * loops * growth * copies > _MOST_BYTES


def _sizes(value: object) -> Iterator[tuple[int, bool]]:
    """Yield the length of each string, list and map in a value, and whether it is a string."""
    if isinstance(value, (str, bytes)):
        yield len(value), True
    elif isinstance(value, (list, dict)):
        yield len(value), False
        for item in value.values() if isinstance(value, dict) else value:
            yield from _sizes(item)


def _growth(old: str, new: str, longest: int) -> float:
    """Return by how much a call of `replace` may multiply a string. The texts have quotes."""
    if not old:
        return longest
    return max(1, (len(new) - 2) / (len(old) - 2)) if old[2:] and "\\" not in old else len(new)


def _uses(name: str, expression: str) -> float:
    """Return how often a name is used, on average, for each place that binds it."""
    places = _BINDING.findall(expression).count(name)
    return max(1, len(re.findall(rf"(?<![.\w]){name}\b", expression)) / places - 1)
