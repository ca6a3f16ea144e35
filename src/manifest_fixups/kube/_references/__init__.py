"""Finds where one object names or selects another."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .custom_kinds import IMPLIED_NAMES
    from .finding import (
        label_references,
        parts_that_need_a_namespace,
        parts_that_select,
        parts_with_references,
        references,
    )
    from .reference import LabelReference, Reference, aliases_of
else:
    __getattr__, __dir__ = lazy_exports(__name__)
