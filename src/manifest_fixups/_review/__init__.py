"""What the next sync of each app will do, once a change to the repository is merged."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .result import AppReview, Review
    from .reviewing import review
    from .rules import REVIEW_RULES
else:
    __getattr__, __dir__ = lazy_exports(__name__)
