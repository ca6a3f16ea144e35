"""Objects as pydantic models, and their way back."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .choosing import definition_for, model_for
    from .client_models import kind_of
    from .custom import models_source
    from .error_paths import data_path, refuse_without_values
    from .loading import load_model
    from .results import body_of, edited
else:
    __getattr__, __dir__ = lazy_exports(__name__)
