"""Shows the lines that a template has rendered, where Helm says only that they are no YAML."""

import re
from collections.abc import Callable
from contextlib import suppress

from manifest_fixups._errors import InputError, RenderError
from manifest_fixups._model import loads
from manifest_fixups.render._run.context import Context

_HELMS_WORDS = re.compile(r"YAML parse error on (\S+?): (?:.*?line (\d+):)?")
_AROUND = 4


def with_rendered_lines(error: RenderError, render_with: Callable[[str], object]) -> RenderError:
    """`render_with` repeats the render with one more flag."""
    if not (said := _HELMS_WORDS.search(error.message)):
        return error
    printed: list[bytes] = []
    with suppress(RenderError), Context.current().replace(read_output=printed.append).active():
        render_with("--debug")
    source = rf"(?ms)^# Source: {re.escape(said[1])}\n(.*?)(?=^---\n# Source: |\Z)"
    if not (found := re.search(source, b"".join(printed).decode(errors="replace"))):
        return error
    lines, at = found[1].rstrip().split("\n"), _faulty_line(found[1], int(said[2] or 1))
    if re.search(r"""kind["']?: *["']?Secret\b|stringData""", found[1]):
        lines = [
            re.sub(r"^(\s*(?:[-\w.]+: +(?=\S))?)(?![-\w.]+:$)\S.*", r"\1***", each)
            for each in lines
        ]
    at = min(at, len(lines))
    shown = [
        f"{'>' if number == at else ' '} {number:3} | {line}"
        for number, line in enumerate(lines, 1)
        if abs(number - at) <= _AROUND
    ]
    message = error.message.partition("\n\nUse --debug")[0]
    return RenderError("\n".join([message, f"{said[1]} has rendered:", *shown]))


def _faulty_line(text: str, helms: int) -> int:
    """Helm counts from the start of the document, and a template may render several."""
    try:
        loads(text, allow_empty=True)
    except InputError as error:
        return error.line or helms
    return helms
