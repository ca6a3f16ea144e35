"""Whether a kind lives in a namespace."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .resolving import Scope, Scopes, UnknownScope, kind_defined_by
else:
    __getattr__, __dir__ = lazy_exports(__name__)
