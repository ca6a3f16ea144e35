"""What the API server makes of an update."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .filled_in import as_created
    from .refusals import IMMUTABLE_WORDS, is_immutable, lost_by_replacing, overlap, update_problems
    from .surprising import lingering_keys, surprises
else:
    __getattr__, __dir__ = lazy_exports(__name__)
