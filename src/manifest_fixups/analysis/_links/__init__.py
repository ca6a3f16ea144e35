"""What the objects of a stream name, select and make."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .broken_selectors import SelectorByLabel, cut_off_selectors, selectors_by_label
    from .made import made_by
    from .references import references_of, references_without_namespace
else:
    __getattr__, __dir__ = lazy_exports(__name__)
