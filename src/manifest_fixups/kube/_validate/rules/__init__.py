"""What the API server checks beyond its OpenAPI schema, with a file for each family of kinds."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .kinds import RULES
    from .pods import pod_spec
else:
    __getattr__, __dir__ = lazy_exports(__name__)
