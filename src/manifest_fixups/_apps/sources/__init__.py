"""From an Application's sources to what is rendered, and to the files that this reads."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .job import Job, Plan, Setup
    from .planning import is_pulled, plans
else:
    __getattr__, __dir__ = lazy_exports(__name__)
