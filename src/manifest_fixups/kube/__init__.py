"""Facts about Kubernetes, as functions on plain dicts. Nothing here knows of YAML."""

from manifest_fixups._json import same
from manifest_fixups.kube._annotations import (
    INSTALLATION_ID,
    INSTANCE_LABEL,
    SYNC_OPTIONS,
    SYNC_WAVE,
    TRACKING_ID,
    sync_options,
)
from manifest_fixups.kube._image_names import ImageName, registry_prefix
from manifest_fixups.kube._images import ImageField, image_fields, images
from manifest_fixups.kube._json_patch import json_patch, require_json_patch
from manifest_fixups.kube._kinds import (
    BUILT_IN_NAMESPACES,
    CRD,
    NAMESPACE,
    WEBHOOK_CONFIGURATIONS,
    Kind,
    group_kind,
    kind_name,
)
from manifest_fixups.kube._label_selectors import Requirement, selector_requirements
from manifest_fixups.kube._names import (
    broken_name_rule,
    broken_text_rule,
    is_placeholder,
    require_annotation,
    require_label,
    require_namespace,
    shorten_label,
)
from manifest_fixups.kube._paths import mapping_at, mappings_at, pointer, pointer_steps, values_at
from manifest_fixups.kube._pods import containers, may_hold_pods, pod_specs, pod_templates
from manifest_fixups.kube._references import LabelReference, Reference, label_references, references
from manifest_fixups.kube._removed_apis import api_removal
from manifest_fixups.kube._scope_tables import is_built_in
from manifest_fixups.kube._strategic_merge import strategic_merge

__all__ = [
    "BUILT_IN_NAMESPACES",
    "CRD",
    "INSTALLATION_ID",
    "INSTANCE_LABEL",
    "NAMESPACE",
    "SYNC_OPTIONS",
    "SYNC_WAVE",
    "TRACKING_ID",
    "WEBHOOK_CONFIGURATIONS",
    "ImageField",
    "ImageName",
    "Kind",
    "LabelReference",
    "Reference",
    "Requirement",
    "api_removal",
    "broken_name_rule",
    "broken_text_rule",
    "containers",
    "group_kind",
    "image_fields",
    "images",
    "is_built_in",
    "is_placeholder",
    "json_patch",
    "kind_name",
    "label_references",
    "mapping_at",
    "mappings_at",
    "may_hold_pods",
    "pod_specs",
    "pod_templates",
    "pointer",
    "pointer_steps",
    "references",
    "registry_prefix",
    "require_annotation",
    "require_json_patch",
    "require_label",
    "require_namespace",
    "same",
    "selector_requirements",
    "shorten_label",
    "strategic_merge",
    "sync_options",
    "values_at",
]
