"""Removes the lines that Helm prints among the manifests when it pulls a chart from a registry."""

from __future__ import annotations

import re
from bisect import bisect_right

from yaml.error import YAMLError
from yaml.events import ScalarEvent

from manifest_fixups._yaml.parser import open_events

_NOISE = r"(?m)^(?:Pulled: \S+|Digest: \w+:[0-9a-f]+)[ \t]*\n"


def without_noise(text: str) -> tuple[str, list[int]]:
    """The text without such lines, and the numbers that they had in it, counted from 0."""
    if not re.search(_NOISE, text):
        return text, []
    starts = _quote_edges(text)
    parts, lines, position, line = [], [], 0, 0
    for found in re.finditer(_NOISE, text):
        if bisect_right(starts, found.start()) % 2 == 0:  # not within a quoted string
            parts.append(text[position : found.start()])
            line += parts[-1].count("\n")
            lines.append(line)
            position, line = found.end(), line + 1
    return "".join([*parts, text[position:]]), lines


def _quote_edges(text: str) -> list[int]:
    edges: list[int] = []
    try:
        for event in iter(open_events(text), None):
            if type(event) is ScalarEvent and event.style in ("'", '"'):
                marks = event.start_mark, event.end_mark
                edges += [mark.index for mark in marks if mark]
    except (YAMLError, UnicodeError):
        pass  # The noise may be the cause. Any other fault is reported when the rest is read.
    return edges
