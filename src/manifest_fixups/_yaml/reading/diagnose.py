"""Turns a parser's complaint into a message that names the likely cause and quotes nothing."""

from __future__ import annotations

import re

from manifest_fixups._errors import InputError
from manifest_fixups._yaml.reading.limits import TOO_DEEP

TEMPLATE = "a template was left unrendered ({{ ... }}); render it first"
_COLOUR = "the stream holds terminal colour codes; turn colour off, and keep logs on stderr"
_LOG = "a log line may have got into the stream; keep logs on stderr"
_AFTER_END = "content follows '...' without '---', and kubectl would drop it; add '---' before it"


def syntax_error(text: str, error: Exception) -> InputError:
    """The error for a document that does not parse. Its line counts from the document's start."""
    mark = getattr(error, "problem_mark", None)
    if mark is None:
        return _character_error(text)
    lines = text.split("\n")
    line = min(mark.line, len(lines) - 1)
    context = getattr(error, "context_mark", None)
    began = min(context.line, line) if context else line
    problem = str(getattr(error, "problem", ""))
    if "nesting depth" in problem:  # libyaml has a limit of its own, above ours.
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
    """The error for a document that parses, but has no apiVersion and kind."""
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
