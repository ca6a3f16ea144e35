"""Writes new nodes, so that every common reader takes them for what they are."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from io import StringIO
from typing import Any, NamedTuple

from yaml import events as pyyaml_events

from manifest_fixups._data import JsonObject, JsonValue
from manifest_fixups._yaml import parser

_NO_FOLDING = 2**30
# Whatever go-yaml, PyYAML or a YAML 1.2 reader might take for something other than a string.
_RETYPED_WORDS = ("", "y", "n", "yes", "no", "on", "off", "true", "false", "null", "~", "=", "<<")
_RETYPED_NUMBERS = (
    r"[-+]?\.(?:inf|nan)|[-+]?[0-9_.:,]*(?:e[-+_]*[0-9_]+)?|[-+_]*0_*[xob][0-9a-f_+-]+"
    r"|[0-9]{4}-[0-9]+-[0-9].*"
)
_NEEDS_ESCAPE = "[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"
_WORD = re.compile(r"\S+")


class Style(NamedTuple):
    """How the surrounding text is laid out."""

    indent: int = 2
    dash_offset: int = 0  # how far a list's dashes stand in from their key
    json: bool = False
    literals: bool = True  # whether a string of several lines may be a `|` block


def block(mapping: JsonObject, style: Style, quote: str = "") -> str:
    """Write a block mapping at column 0, without the final newline."""
    return _emit(mapping, style, flow=False, quote=quote)


@lru_cache(maxsize=64, typed=True)
def tail(scalar: JsonValue, quote: str) -> str:
    """Write a one-line scalar as it follows a colon. It is cached, since values repeat."""
    return block({"k": scalar}, Style(), quote)[2:]


def flow(value: JsonValue, style: Style, quote: str = "") -> str:
    """Write a value on one line, so that it can stand inside brackets."""
    if style.json:
        import json

        return escape_json(json.dumps(value, ensure_ascii=False))
    return _emit([value], style, flow=True, quote=quote)[1:-1]


def escape_json(text: str) -> str:
    """Escape the characters that JSON strings allow, but YAML refuses or takes for line breaks."""
    return re.sub(_NEEDS_ESCAPE, lambda found: f"\\u{ord(found[0]):04x}", text)


def indented(text: str, column: int) -> str:
    """Move every line but the first to the right."""
    return re.sub(r"\n(?=[^\n])", "\n" + " " * column, text) if "\n" in text else text


def _emit(value: JsonValue, style: Style, flow: bool, quote: str) -> str:
    out = StringIO()
    # libyaml is loaded already and written in C, but it cannot indent a list's dashes
    # and it escapes emoji. ruamel.yaml writes whatever would show that.
    if parser.libyaml and _is_simple(value, flow):
        emitter = parser.libyaml.CEmitter(out, indent=style.indent, width=_NO_FOLDING)
        for event in _document(pyyaml_events, value, style, flow, quote):
            emitter.emit(event)
    else:
        from ruamel.yaml import YAML, events

        writer = YAML(typ="safe", pure=True)
        writer.width = _NO_FOLDING
        if not flow:
            offset = style.dash_offset
            writer.indent(mapping=style.indent, sequence=offset + 2, offset=offset)
        writer.emit(_document(events, value, style, flow, quote), out)
    return out.getvalue().rstrip("\n")


def _is_simple(value: JsonValue, flow: bool) -> bool:
    if isinstance(value, dict):
        return all(_is_simple(key, flow) and _is_simple(item, flow) for key, item in value.items())
    if isinstance(value, list):
        return not value or (flow and all(_is_simple(item, flow) for item in value))
    return not isinstance(value, str) or (value.isascii() and "\n" not in value)


def _document(
    events: Any, value: JsonValue, style: Style, flow: bool, quote: str
) -> Iterator[parser.Event]:
    # ruamel.yaml wants a tag on an empty string, even though it is implicit and never written.
    tag = None if events is pyyaml_events else events.Tag(suffix="tag:yaml.org,2002:str")

    def scalar(value: JsonValue, is_key: bool = False) -> parser.Event:
        if not isinstance(value, str):
            return events.ScalarEvent(None, None, (True, False, False), _spell(value))
        literal = style.literals and not flow and not is_key
        chosen = _quoting(value, "" if is_key else quote, flow, literal)
        return events.ScalarEvent(None, tag, (True, True, True), value, style=chosen)

    def node(value: JsonValue) -> Iterator[parser.Event]:
        if isinstance(value, dict):
            yield events.MappingStartEvent(None, None, True, flow_style=flow)
            for key, item in value.items():
                yield scalar(key, is_key=True)
                yield from node(item)
            yield events.MappingEndEvent()
        elif isinstance(value, list):
            yield events.SequenceStartEvent(None, None, True, flow_style=flow)
            for item in value:
                yield from node(item)
            yield events.SequenceEndEvent()
        else:
            yield scalar(value)

    yield events.StreamStartEvent()
    yield events.DocumentStartEvent()
    yield from node(value)
    yield events.DocumentEndEvent()
    yield events.StreamEndEvent()


def _spell(value: object) -> str:
    if value is None:
        return "null"
    text = repr(value).lower()
    # YAML 1.1 readers take an exponent only after a dot.
    return text.replace("e", ".0e") if type(value) is float and "." not in text else text


def _quoting(text: str, preferred: str, flow: bool, literal: bool) -> str | None:
    """Return the quoting style to ask for. The emitter adds quotes where the syntax needs them."""
    if "\n" in text:
        # Leading and trailing blank space would make the block depend on what stands around it.
        fits = literal and text[0] not in " \n" and not text.endswith("\n\n")
        return "|" if fits and text.replace("\n", "").isprintable() else '"'
    if not text.isprintable():
        return '"'
    if preferred:
        return preferred
    lower = text.lower()
    if lower in _RETYPED_WORDS or (
        lower[0] in "0123456789+-._:,e" and re.fullmatch(_RETYPED_NUMBERS, lower)
    ):
        return '"'
    if flow and re.search(r"[][{}?:,#]|^-$", text):
        return '"'
    return None


def respellings(written: str, old: str, new: str) -> Iterator[str]:
    """Yield ways to write the string `new` in the style of `written`, which means `old`.

    Each is only a proposal, which the caller reads back.
    """
    if (by_words := _with_other_words(written, old, new)) is not None:
        yield by_words
    if written.startswith("|"):
        yield _with_other_lines(written, old, new)


def _with_other_words(written: str, old: str, new: str) -> str | None:
    """Replace the words of a written string, if nothing but words differs between old and new."""
    if _WORD.split(old) != _WORD.split(new):
        return None
    position = written.index("\n") if written[0] in "|>" else 0
    parts = [written[:position]]
    for was, now in zip(_WORD.findall(old), _WORD.findall(new), strict=True):
        if written[0] == "'":
            was, now = (word.replace("'", "''") for word in (was, now))
        elif written[0] == '"':
            was, now = (re.sub(r'["\\]', r"\\\g<0>", word) for word in (was, now))
        if (start := written.find(was, position)) < 0:
            return None
        parts += [written[position:start], now]
        position = start + len(was)
    return "".join([*parts, written[position:]])


def _with_other_lines(written: str, old: str, new: str) -> str:
    """Replace the lines of a `|` block, and keep its header and its indentation."""
    header, *rows = written.split("\n")
    pairs = list(zip(old.split("\n"), rows, strict=False))
    indent = next((row[: len(row) - len(line)] for line, row in pairs if line), "")
    empty = iter([row for line, row in pairs if not line])
    lines = new.removesuffix("\n").split("\n")
    if new.endswith("\n") != old.endswith("\n"):
        chomping = "" if new.endswith("\n") else "-"
        header = re.sub(r"^\|[-+]?(\d?)[-+]?", rf"|\1{chomping}", header)
    return "\n".join([header, *(indent + line if line else next(empty, "") for line in lines)])
