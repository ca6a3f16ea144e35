"""Results as text, Markdown and JSON."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .changes import preview
    from .diffs import FORMATS, ignore_differences
    from .findings import FINDING_FORMATS, SEVERITIES
    from .lines import for_display
    from .reviews import REVIEW_FORMATS
else:
    __getattr__, __dir__ = lazy_exports(__name__)
