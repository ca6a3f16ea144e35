"""What the API server accepts, on create and on update."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .built_in_schema import check_shape
    from .cel import has_engine, run
    from .custom_defaults import with_defaults
    from .custom_schema import holds_placeholder
    from .deprecated import deprecations
    from .problem import Problem
    from .served import Unserved, table_minor, unserved
    from .server_defaults import with_server_defaults
    from .updates import (
        IMMUTABLE_WORDS,
        as_created,
        is_immutable,
        lingering_keys,
        lost_by_replacing,
        overlap,
        surprises,
        update_problems,
    )
    from .validation import has_field, pod_problems, problems
else:
    __getattr__, __dir__ = lazy_exports(__name__)
