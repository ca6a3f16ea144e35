"""Parses YAML into events with positions, within limits, and explains what is invalid."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from yaml import events
from yaml.error import MarkedYAMLError

from manifest_fixups._errors import InputError

MAX_INPUT_BYTES = 256 * 1024 * 1024
MAX_DEPTH = 200
TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"

# What aliases may add to one document, and to all together, in nodes.
# A long string counts once per 64 characters.
MAX_ALIAS_NODES = 1_000_000
MAX_ALIAS_NODES_PER_CHARACTER = 50
Event: TypeAlias = Any
NextEvent: TypeAlias = Callable[[], Event]

libyaml: Any
try:
    import yaml._yaml as libyaml
except ImportError:
    libyaml = None
TEMPLATE = "a template was left unrendered ({{ ... }}); render it first"
_COLOUR = "the stream holds terminal colour codes; turn colour off, and keep logs on stderr"
_LOG = "a log line may have got into the stream; keep logs on stderr"
_AFTER_END = "content follows '...' without '---', and kubectl would drop it; add '---' before it"


def open_events(text: str) -> NextEvent:
    """Return a function that returns the next event each time, and None after the last."""
    if libyaml:
        return libyaml.CParser(text).get_event  # type: ignore[no-any-return]
    remaining = _ruamel_events(text)
    return lambda: next(remaining, None)


def check_syntax(text: str | bytes) -> int:
    """Parse a text without building objects, and count its events. Raises `yaml.YAMLError`."""
    if libyaml:
        return libyaml.CParser(text).raw_parse()  # type: ignore[no-any-return]
    return sum(1 for _ in _ruamel_events(text))


def _ruamel_events(text: str | bytes) -> Iterator[Event]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        for event in YAML(typ="safe", pure=True).parse(text):
            translated = object.__new__(getattr(events, type(event).__name__))
            for name in ("start_mark", "end_mark", "anchor", "tag", "value", "style", "flow_style"):
                setattr(translated, name, getattr(event, name, None))
            yield translated
    except YAMLError as error:
        # ruamel's own wording quotes the text, which may be a secret.
        mark = getattr(error, "problem_mark", None)
        raise MarkedYAMLError(problem="cannot be parsed", problem_mark=mark) from None


def syntax_error(text: str, error: Exception) -> InputError:
    """Return the error for a document that does not parse, with a line counted from its start."""
    mark = getattr(error, "problem_mark", None)
    if mark is None:
        return _character_error(text)
    lines = text.split("\n")
    line = min(mark.line, len(lines) - 1)
    context = getattr(error, "context_mark", None)
    began = min(context.line, line) if context else line
    problem = str(getattr(error, "problem", ""))
    if "nesting depth" in problem:  # libyaml has a limit of its own, above this one.
        return InputError(TOO_DEEP, line=line + 1)
    while_doing = str(getattr(error, "context", None) or "")
    if "simple key" in while_doing or "quoted scalar" in while_doing:
        line = began  # The parser notices these faults only further down.
    cause = _likely_cause(lines, line, began, problem, while_doing)
    return InputError(f"invalid YAML ({problem}): {cause}", line=line + 1)


def _likely_cause(lines: list[str], line: int, began: int, problem: str, doing: str) -> str:
    here = lines[line]
    if any(re.match(r"\.\.\.(\s|$)", earlier) for earlier in lines[: line + 1]):
        return _AFTER_END
    if any(earlier.startswith(("%YAML", "%TAG")) for earlier in lines[: line + 1]):
        return "kubectl takes no %YAML or %TAG directive; remove it"
    if "{{" in here or "{{" in lines[began]:
        return TEMPLATE
    if re.match(r" *\t", here) or "tab character" in problem:
        return "a tab is used as indentation; indent with spaces"
    if here.startswith("```"):
        return "a Markdown code fence was pasted with the YAML; remove it"
    if "\xa0" in "".join(lines[max(line - 1, 0) : line + 1]):
        return "a no-break space stands here or just above; replace it with a plain one"
    if "quoted scalar" in doing:
        return "check the quotes and escapes of the string that starts here"
    first = next((text for text in lines if text.strip() and not text.startswith("#")), "")
    if any(re.match(r"(?![\w./\"'-]+:(\s|$)|- )[^\s#{]", text) for text in (here, first)):
        return _LOG
    return "check the indentation and quoting here"


def _character_error(text: str) -> InputError:
    found = re.search("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]", text)
    if not found:
        return InputError("invalid YAML: the text is not valid Unicode", line=1)
    line = text.count("\n", 0, found.start()) + 1
    if found[0] == "\x1b":
        return InputError(_COLOUR, line=line)
    if found[0] == "\x00":
        cause = "NUL bytes: another encoding, such as UTF-16 without a BOM; save it as UTF-8"
        return InputError(cause, line=line)
    return InputError("a control character, which YAML takes only as an escape", line=line)


def second_document(line: int) -> InputError:
    cause = "a second document that kubectl would drop; put '---' before it, on a line ended by LF"
    return InputError(cause, line=line)


def not_an_object(text: str, value: object, line: int) -> InputError:
    """Return the error for a document that parses, but has no apiVersion and kind."""
    if isinstance(value, dict):
        wrong = [
            k for k in ("apiVersion", "kind") if not (isinstance(value.get(k), str) and value[k])
        ]
        problem = f"the document has no {' and no '.join(wrong)}"
        cause = _LOG if len(wrong) == 2 else "every Kubernetes object needs one, as a string"
    elif isinstance(value, list):
        problem, cause = "the document is a list", "separate objects with '---', or use kind: List"
    else:
        problem, cause = "the document is text, not an object", _LOG
    return InputError(f"{problem}: {TEMPLATE if '{{' in text else cause}", line=line)
