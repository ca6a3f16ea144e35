"""What the API server accepts, on create and on update."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .built_in_schema import check_shape
    from .problem import Problem
    from .updates import IMMUTABLE_WORDS, is_immutable, overlap, surprises, update_problems
    from .validation import has_field, pod_problems, problems
else:
    __getattr__, __dir__ = lazy_exports(__name__)
