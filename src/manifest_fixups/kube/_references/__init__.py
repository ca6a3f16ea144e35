"""Finds where one object names or selects another."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .finding import LabelReference, Reference, label_references, links_of, references, steps_of
    from .links import Link
else:
    __getattr__, __dir__ = lazy_exports(__name__)
