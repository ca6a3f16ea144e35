"""Read-only questions about resources and whole streams."""

from manifest_fixups.analysis._broken_selectors import cut_off_selectors
from manifest_fixups.analysis._definitions import definitions, schema_of
from manifest_fixups.analysis._duplicates import duplicates
from manifest_fixups.analysis._models import model_misfits, unknown_fields
from manifest_fixups.analysis._references import references_of, references_without_namespace
from manifest_fixups.analysis._sizes import ANNOTATIONS_LIMIT, needs_server_side_apply
from manifest_fixups.analysis._survey import Survey

__all__ = [
    "ANNOTATIONS_LIMIT",
    "Survey",
    "cut_off_selectors",
    "definitions",
    "duplicates",
    "model_misfits",
    "needs_server_side_apply",
    "references_of",
    "references_without_namespace",
    "schema_of",
    "unknown_fields",
]
