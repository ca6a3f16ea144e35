"""Fills the page's template."""

import base64
import hashlib
from collections.abc import Iterator
from importlib.resources import files

from manifest_fixups._formats.folding import ROUTINE, count_of, verdict_of
from manifest_fixups._formats.lines import visible
from manifest_fixups._formats.page.outline import outline
from manifest_fixups._formats.page.rows import blocks_of
from manifest_fixups._formats.sync_report import SyncReport, changes_in, image_in_words
from manifest_fixups._version import __version__

# With more objects, the tree and the objects start folded, so that a browser has less to lay out.
_MOST_OPEN = 300


def page(report: SyncReport) -> Iterator[str]:
    """Yield the page for a report."""
    import jinja2  # The other formats should not wait for it.

    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environments = outline(report)
    apps = [app for parts in environments.values() for app in parts]
    objects = [(app, part) for app in apps for part in app.objects]
    style, script = _read("page.css"), _read("page.js")
    yield environment.from_string(_read("page.html")).render(
        report=report,
        environments=environments,
        apps=apps,
        app_ids={part.app.full_name: part.id for part in apps},
        ids={part.change: part.id for _, part in objects},
        findings=[(app, part, finding) for app, part in objects for finding in part.all_findings],
        is_large=len(objects) > _MOST_OPEN,
        routine_title=ROUTINE,
        blocks_of=blocks_of,
        changes_in=changes_in,
        count_of=count_of,
        verdict_of=verdict_of,
        image_in_words=image_in_words,
        version=__version__,
        style=style,
        script=script,
        # The browser loads nothing, and runs no other script, even if a text were not escaped.
        policy=(
            f"default-src 'none'; img-src data:; style-src {_hash(style)};"
            f" script-src {_hash(script)}; base-uri 'none'; form-action 'none'"
        ),
    )


def _visible(value: object) -> object:
    """Return a text with escapes for the characters that would hide or reorder others."""
    return visible(value) if type(value) is str else value  # Markup is a subclass.


def _read(name: str) -> str:
    return (files("manifest_fixups._formats.page") / name).read_text("utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
