"""Escapes users' text, so that it cannot pose as a log line or a command."""

import re
from collections.abc import Iterable

# A CI runner takes a line for a command if it starts with the first, or has the second anywhere.
_COMMAND_AT_THE_START = re.compile(r"(?m)^(\s*)(?=::)")
_COMMAND_ANYWHERE = re.compile(r"(##\w*)\[")


def one_line(text: str) -> str:
    """Return the text with escapes in place of line breaks and other control characters."""
    if not text.isprintable():
        text = "".join(
            character if character.isprintable() else ascii(character)[1:-1] for character in text
        )
    return _COMMAND_ANYWHERE.sub(r"\1\\[", text) if "##" in text else text


def harmless_lines(text: str) -> str:
    """Escape a message of several lines, such as another program's, for a terminal or a log."""
    lines = text.replace("\r\n", "\n").expandtabs().split("\n")
    return no_command("\n".join(map(one_line, lines)))


def no_command(lines: str) -> str:
    return _COMMAND_AT_THE_START.sub(r"\1> ", lines)


def harmless_json(value: object) -> str:
    """Return `value` as indented JSON that no CI runner takes for a command."""
    import json

    return _COMMAND_ANYWHERE.sub(r"\1\\u005b", json.dumps(value, indent=2)) + "\n"


def some_of(names: Iterable[str], most: int = 3) -> str:
    """Return the first of some names, and how many more there are."""
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def shown_word(kind: str, word: str) -> str:
    """Return the part of a name that is safe to show.

    In a malformed Secret, a stray line of its values would follow the name after a blank.
    """
    return word.partition(" ")[0] if kind.partition(" ")[0] == "Secret" else word
