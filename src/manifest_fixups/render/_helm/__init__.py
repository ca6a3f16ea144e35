"""Renders a chart, and knows what that render reads."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .charts import (
        MISSING_DEPENDENCY,
        capability_flags,
        chart,
        chart_notes,
        fetch_dependencies,
        release_origin,
        require_version_text,
    )
    from .chosen_templates import templates_of
    from .confinement import check_paths, check_schemas
    from .dependencies import dependency_repositories, values_of_key
    from .digest import digest_of_inputs, is_helm_itself
    from .files import chart_files, regular_file
    from .parts import chart_parts
    from .template_call import TemplateCall
else:
    __getattr__, __dir__ = lazy_exports(__name__)
