"""What the sidecar's operator decides for every plugin."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .filters import refuse_empty, run_filters
    from .readable import readable_paths
    from .session import sidecar_session, with_sidecar
    from .settings import Sidecar, is_true, refuse_operators_flags, refuse_operators_variables
else:
    __getattr__, __dir__ = lazy_exports(__name__)
