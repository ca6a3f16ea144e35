"""Keeps text from a stream from posing as something else in a log or on a terminal."""

import re

# A CI runner takes a line that starts like this for a command.
_COMMAND = re.compile(r"(?m)^(\s*)(?=::|##(?:vso)?\[)")


def one_line(text: str) -> str:
    """The text with escapes in place of line breaks and other control characters."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def harmless_lines(text: str) -> str:
    """For a message of several lines, such as another program's."""
    lines = text.replace("\r\n", "\n").expandtabs().split("\n")
    return _COMMAND.sub(r"\1> ", "\n".join(map(one_line, lines)))
