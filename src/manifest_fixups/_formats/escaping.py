"""Keeps a user's text from being read as Markdown, or as a command to a CI runner."""

import re

from manifest_fixups._text import one_line

# GitHub refuses a comment of more than 65,536 characters.
LONGEST_COMMENT = 60_000


def in_markdown(text: str) -> str:
    """Entities mean the same in Markdown and in HTML, and no mention or link can come of them."""
    return re.sub(r"[^A-Za-z0-9 /.,;'()=-]", lambda found: f"&#{ord(found[0])};", one_line(text))


def workflow_command(level: str, properties: dict[str, str], message: str) -> str:
    def escaped(text: str, characters: str) -> str:
        return one_line(text.translate({ord(each): f"%{ord(each):02X}" for each in characters}))

    listed = ",".join(
        f"{key}={escaped(value, _IN_PROPERTIES)}" for key, value in properties.items()
    )
    return f"::{level} {listed}::{escaped(message, _IN_MESSAGES)}\n"


_IN_MESSAGES, _IN_PROPERTIES = "%\r\n", "%\r\n:,"
