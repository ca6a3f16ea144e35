"""Reads a comment as GitHub does, with its own parser of Markdown."""

import re
from html.parser import HTMLParser

import cmarkgfm
from cmarkgfm.cmark import Options

OWN_ELEMENTS = {"p", "strong", "em", "h3", "ul", "li", "br", "code", "pre", "sub"}
OWN_ELEMENTS |= {"details", "summary", "table", "thead", "tbody", "tr", "th", "td"}


class Rendered(HTMLParser):
    """A comment's `elements`, its `text`, and the `prose` of that, which is outside code."""

    def __init__(self, markdown):
        super().__init__()
        self.elements, self.text, self.prose, self._depth = [], "", "", 0
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE))

    def handle_starttag(self, tag, attributes):
        self.elements.append(tag)
        self._depth += tag == "code"

    def handle_endtag(self, tag):
        self._depth -= tag == "code"

    def handle_comment(self, data):
        self.elements.append("<!--")

    def handle_data(self, data):
        self.text += data
        self.prose += " " if self._depth else data


def text_of(markdown):
    """The text that a reader sees. It fails if any of that has become markup, a link or a mention."""
    rendered = Rendered(markdown)
    assert set(rendered.elements) <= OWN_ELEMENTS
    # GitHub and GitLab look for these in the rendered text: mentions, references, emoji and math.
    assert not re.search(r"[@#!~%&$]|:\w+:|-\d|\b[0-9a-f]{7,}\b", rendered.prose), rendered.prose
    # GitLab runs a line that starts with a slash as a command.
    assert not re.search("(?m)^/", markdown)
    return rendered.text
