"""What fields an object has, by the generated table or by its CRD."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .json_schemas import argocd_definition, as_definition, schema_file_names
    from .node import ANYTHING, Schema, built_in_type
    from .objects import (
        OBJECT_META,
        POD_SPEC,
        is_quantity,
        nearest_schema,
        schema_for,
        schema_in,
        version_in,
        with_header,
        with_pod_lists,
    )
    from .table import all_kinds, api_versions_of, table_version
else:
    __getattr__, __dir__ = lazy_exports(__name__)
