"""Writes Markdown in which users' text stays text, and which fits a pull request's comment."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from manifest_fixups._formats.lines import harmless
from manifest_fixups._text import one_line, some_of

# GitHub refuses a comment of more than 65,536 characters, and CI adds a link to this much.
LONGEST_COMMENT = 60_000
_LEAST_ROOM = 5_000
_LONGEST_SENTENCE, _LONGEST_NAME = 1_500, 400
# GitHub and GitLab make links, mentions and emoji of many words, even of those that are written
# with entities. So only these are written as they are, and any other word is written as code.
_PLAIN_WORD = re.compile(r"(?![a-fA-F]{7,}\b|(?i:www))[A-Za-z]+(?:['-][A-Za-z]+)*|[0-9]{1,6}")
# A word, or a phrase that a message has put in backticks, with the punctuation around it.
_WORD = re.compile(r"(\(?)(?:`([^`]+)`|(\S+?))([.,;:)]{0,2})(?: |$)")


def in_markdown(text: str) -> str:
    """Return a text as one line of Markdown, of which no markup, mention or link can come."""
    found = _WORD.findall(one_line(shortened(text, _LONGEST_SENTENCE)))
    return " ".join(
        before + (word if _PLAIN_WORD.fullmatch(word) else code(phrase or word)) + after
        for before, phrase, word, after in found
    )


def names_in_markdown(names: Iterable[str]) -> str:
    """Return the first of some names as code spans, and how many more there are."""
    return some_of(code(shortened(name, _LONGEST_NAME)) for name in names)


def code(text: str) -> str:
    """Return a text as a code span."""
    text = one_line(text)
    ticks = _more_ticks_than_in(text, 1)
    blank = " " if "`" in text or text.startswith(" ") else ""
    return f"{ticks}{blank}{text}{blank}{ticks}"


def in_html(text: str) -> str:
    """Return a text as code inside an HTML element, where Markdown's code spans do not count."""
    unsafe = r"[^A-Za-z0-9 /.,;'()=-]|(?<=www)\."
    text = one_line(shortened(text, _LONGEST_NAME))
    return f"<code>{re.sub(unsafe, lambda found: f'&#{ord(found[0])};', text)}</code>"


def fenced(lines: Sequence[str], language: str = "", indent: str = "") -> str:
    """Return lines as a block of code. An `indent` makes it a part of a list's item."""
    body = "".join(f"{indent}{harmless(line)}\n" for line in lines)
    fence = indent + _more_ticks_than_in(body, 3)
    return f"{fence}{language}\n{body}{fence}\n"


def _more_ticks_than_in(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def shortened(text: str, longest: int) -> str:
    """Return a text without its middle if it is too long. Programs name the cause at either end."""
    if len(text) <= longest:
        return text
    head, tail = longest // 3, longest * 2 // 3
    return f"{text[:head]} [... {len(text) - head - tail} characters ...] {text[-tail:]}"


@dataclass(frozen=True)
class Section:
    """A part of a comment.

    Args:
        head: What comes before the items, if there are any.
        forms: Functions that return the items, each more briefly than the one before.
    """

    head: str
    forms: Sequence[Callable[[], list[str]]]

    @classmethod
    def of(cls, head: str, items: list[str]) -> "Section":
        """Return a section whose `items` have one form."""
        return cls(head, [lambda: items])

    def within(self, room: int) -> str:
        """Return the fullest form that fits the `room`, or as much of the briefest as does."""
        items: list[str] = []
        for form in self.forms:
            items = form()
            text = self.head + "".join(items) if items else ""
            if size_of(text) <= room:
                return text
        room -= size_of(self.head + _left_out(len(items)))
        kept = sum(total <= room for total in accumulate(map(size_of, items)))
        return self.head + "".join(items[:kept]) + _left_out(len(items) - kept)


def _left_out(count: int) -> str:
    return f"\n*And {count} more, which the full report has.*\n"


def size_of(text: str) -> int:
    """Return the size of a text in bytes, which is never less than a server counts."""
    return len(text.encode())


def fitted(sections: Sequence[Section], room: int) -> Iterator[str]:
    """Yield the text of each section, with all of them in the `room`.

    Earlier sections get the room first, but each keeps a share, so that none pushes another out.
    """
    shares = [min(size_of(section.within(room)), _LEAST_ROOM) for section in sections]
    for index, section in enumerate(sections):
        text = section.within(room - sum(shares[index + 1 :]))
        room -= size_of(text)
        yield text
