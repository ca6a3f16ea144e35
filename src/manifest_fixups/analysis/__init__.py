"""Read-only questions about resources and whole streams."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from manifest_fixups.analysis._admission import Denial as Denial, denials as denials
    from manifest_fixups.analysis._objects import (
        definitions as definitions,
        duplicates as duplicates,
        schema_of as schema_of,
    )
    from manifest_fixups.analysis._references import (
        made_by as made_by,
        references_of as references_of,
        references_without_namespace as references_without_namespace,
    )
    from manifest_fixups.analysis._selectors import cut_off_selectors as cut_off_selectors
    from manifest_fixups.analysis._sizes import (
        ANNOTATIONS_LIMIT as ANNOTATIONS_LIMIT,
        needs_server_side_apply as needs_server_side_apply,
    )
    from manifest_fixups.analysis._survey import Survey as Survey
    from manifest_fixups.analysis._sync.needs import Need as Need
    from manifest_fixups.analysis._sync.order import (
        needs as needs,
        turns as turns,
        unmet_needs as unmet_needs,
    )
    from manifest_fixups.analysis._sync.plan import Shift as Shift, sync_plan as sync_plan

_EXPORTS = {
    "analysis._admission": "Denial denials",
    "analysis._objects": "definitions duplicates schema_of",
    "analysis._references": "made_by references_of references_without_namespace",
    "analysis._selectors": "cut_off_selectors",
    "analysis._sizes": "ANNOTATIONS_LIMIT needs_server_side_apply",
    "analysis._survey": "Survey",
    "analysis._sync.needs": "Need",
    "analysis._sync.order": "needs turns unmet_needs",
    "analysis._sync.plan": "Shift sync_plan",
}
if not TYPE_CHECKING:
    __getattr__, __dir__, __all__ = lazy_exports(__name__, _EXPORTS)
