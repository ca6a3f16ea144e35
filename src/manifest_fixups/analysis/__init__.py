"""Read-only questions about resources and whole streams."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from manifest_fixups.analysis._admission import Denial as Denial, denials as denials
    from manifest_fixups.analysis._definitions import (
        definitions as definitions,
        schema_of as schema_of,
    )
    from manifest_fixups.analysis._duplicates import duplicates as duplicates
    from manifest_fixups.analysis._links import (
        cut_off_selectors as cut_off_selectors,
        made_by as made_by,
        references_of as references_of,
        references_without_namespace as references_without_namespace,
    )
    from manifest_fixups.analysis._survey import Survey as Survey
    from manifest_fixups.analysis._sync import (
        ANNOTATIONS_LIMIT as ANNOTATIONS_LIMIT,
        Need as Need,
        Shift as Shift,
        needs as needs,
        needs_server_side_apply as needs_server_side_apply,
        sync_plan as sync_plan,
        turns as turns,
        unmet_needs as unmet_needs,
    )
else:
    __getattr__, __dir__ = lazy_exports(__name__)
