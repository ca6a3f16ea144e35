"""What fields an object has, by the generated table or by its CRD."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .crds import schema_in, version_in
    from .merge_shapes import (
        UNKNOWN,
        Shape,
        built_in_shape,
        pod_shape,
        schema_shape,
        with_pod_rules,
    )
    from .nulls import null_counts
    from .table import (
        OBJECT_META,
        all_kinds,
        api_versions_of,
        named_type,
        shape_at,
        table_version,
        type_of,
    )
else:
    __getattr__, __dir__ = lazy_exports(__name__)
