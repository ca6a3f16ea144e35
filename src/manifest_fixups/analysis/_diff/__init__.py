"""Pairs the objects of two streams, and says how they differ."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .masker import Masker, may_hold_a_secret
    from .objects import FieldDiff, ObjectDiff, compare, diff
    from .pairs import pair_up
else:
    __getattr__, __dir__ = lazy_exports(__name__)
