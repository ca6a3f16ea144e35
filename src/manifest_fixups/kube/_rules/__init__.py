"""What the API server checks beyond its OpenAPI schema, with a file for each family of kinds."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .field import Field
else:
    __getattr__, __dir__ = lazy_exports(__name__)
