"""Tells from a document's text alone that none of its strings can hold certain words."""

import re
from collections.abc import Collection

# With these a string can be other than it is written: an escape, or a tag such as !!binary.
_RESPELLING = re.compile(r"\\[xuU/\r\n]|!!|!<|%TAG")
# Any other character may be written otherwise, as a blank is by a line break.
_SPELT_AS_IT_IS = re.compile(r"[\w./:=@-]+", re.ASCII)
# Past this many words, reading the document is as quick as searching it.
_MOST_WORDS = 32


def may_mention(text: str, words: Collection[str]) -> bool:
    """False only if no string in the document `text`, key or value, holds any of the `words`."""
    if len(words) > _MOST_WORDS or any(word in text for word in words):
        return True
    if not all(map(_SPELT_AS_IT_IS.fullmatch, words)):
        return True
    has_a_sign = "\\" in text or "!" in text
    return bool(words) and has_a_sign and bool(_RESPELLING.search(text))
