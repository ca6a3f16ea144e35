"""Makes the Applications of an ApplicationSet."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .clusters import SECRET_TYPE, clusters_in, server_of
    from .expanding import FINALIZER, applications_of
    from .generators import Known
else:
    __getattr__, __dir__ = lazy_exports(__name__)
