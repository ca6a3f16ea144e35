"""Objects as pydantic models, and their way back."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .client_models import body_of
    from .error_paths import data_path
    from .loading import load_model, model_for
    from .write_back import Tracker
else:
    __getattr__, __dir__ = lazy_exports(__name__)
