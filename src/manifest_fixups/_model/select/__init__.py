"""Selectors, their index, and what to say when one misses."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .index import Index
    from .near_misses import nothing_matches
    from .selector import FIELD_NAMES, Selector, SelectorFields, matches_everything
    from .target_fields import ReadAsMapping, TargetFields
    from .typos import cannot_be_misspelt, first_typo, refuse_misspelt
else:
    __getattr__, __dir__ = lazy_exports(__name__)
