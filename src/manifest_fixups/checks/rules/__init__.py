"""The built-in rules, with a file for each topic."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .registry import RULES, all_rules
else:
    __getattr__, __dir__ = lazy_exports(__name__)
