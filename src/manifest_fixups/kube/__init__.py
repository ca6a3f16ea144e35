"""Facts about Kubernetes, as functions on plain dicts. Nothing here knows of YAML."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from manifest_fixups._data import (
        mapping_at as mapping_at,
        mappings_at as mappings_at,
        pointer as pointer,
        pointer_steps as pointer_steps,
        same as same,
        strings_in as strings_in,
        values_at as values_at,
    )
    from manifest_fixups.kube._api.kinds import (
        BUILT_IN_NAMESPACES as BUILT_IN_NAMESPACES,
        CRD as CRD,
        NAMESPACE as NAMESPACE,
        WEBHOOK_CONFIGURATIONS as WEBHOOK_CONFIGURATIONS,
        Kind as Kind,
        group_kind as group_kind,
        is_built_in as is_built_in,
        kind_name as kind_name,
    )
    from manifest_fixups.kube._api.label_selectors import (
        Requirement as Requirement,
        selector_requirements as selector_requirements,
    )
    from manifest_fixups.kube._api.names import (
        broken_name_rule as broken_name_rule,
        broken_text_rule as broken_text_rule,
        is_placeholder as is_placeholder,
        require_annotation as require_annotation,
        require_label as require_label,
        require_namespace as require_namespace,
        shorten_label as shorten_label,
    )
    from manifest_fixups.kube._api.patterns import go_pattern as go_pattern
    from manifest_fixups.kube._api.quantities import parse_quantity as parse_quantity
    from manifest_fixups.kube._api.removed_apis import api_removal as api_removal
    from manifest_fixups.kube._apply.annotations import (
        ARGOCD_HOOK as ARGOCD_HOOK,
        INSTALLATION_ID as INSTALLATION_ID,
        INSTANCE_LABEL as INSTANCE_LABEL,
        SYNC_OPTIONS as SYNC_OPTIONS,
        SYNC_WAVE as SYNC_WAVE,
        TRACKING_ID as TRACKING_ID,
        sync_options as sync_options,
    )
    from manifest_fixups.kube._apply.applier import Applier as Applier
    from manifest_fixups.kube._apply.handling import Handling as Handling
    from manifest_fixups.kube._apply.turns import (
        SYNC_PHASES as SYNC_PHASES,
        Turn as Turn,
        helm_events as helm_events,
        hook_phases as hook_phases,
        hook_weight as hook_weight,
    )
    from manifest_fixups.kube._cluster import Cluster as Cluster
    from manifest_fixups.kube._patch.json_patches import (
        json_patch as json_patch,
        require_json_patch as require_json_patch,
    )
    from manifest_fixups.kube._patch.merging import strategic_merge as strategic_merge
    from manifest_fixups.kube._patch.pod_changes import (
        append_to_pod as append_to_pod,
        merge_into_pod as merge_into_pod,
        missing_defaults as missing_defaults,
    )
    from manifest_fixups.kube._pods.finding import (
        containers as containers,
        is_workload as is_workload,
        may_hold_pods as may_hold_pods,
        operator_makes_pods as operator_makes_pods,
        operator_pod_fields as operator_pod_fields,
        pod_spec_paths as pod_spec_paths,
        pod_specs as pod_specs,
        pod_templates as pod_templates,
    )
    from manifest_fixups.kube._pods.images import (
        ImageField as ImageField,
        ImageName as ImageName,
        image_fields as image_fields,
        images as images,
        registry_prefix as registry_prefix,
    )
    from manifest_fixups.kube._policies import (
        plural_of as plural_of,
        webhook_guards as webhook_guards,
    )
    from manifest_fixups.kube._references.finders import (
        LabelReference as LabelReference,
        Reference as Reference,
    )
    from manifest_fixups.kube._references.finding import (
        label_references as label_references,
        references as references,
    )
    from manifest_fixups.kube._validate.field import Problem as Problem
    from manifest_fixups.kube._validate.validation import (
        has_field as has_field,
        pod_problems as pod_problems,
        problems as problems,
    )

_EXPORTS = {
    "_data": "mapping_at mappings_at pointer pointer_steps same strings_in values_at",
    "kube._api.kinds": "BUILT_IN_NAMESPACES CRD NAMESPACE WEBHOOK_CONFIGURATIONS Kind"
    " group_kind is_built_in kind_name",
    "kube._api.label_selectors": "Requirement selector_requirements",
    "kube._api.names": "broken_name_rule broken_text_rule is_placeholder require_annotation"
    " require_label require_namespace shorten_label",
    "kube._api.patterns": "go_pattern",
    "kube._api.quantities": "parse_quantity",
    "kube._api.removed_apis": "api_removal",
    "kube._apply.annotations": "ARGOCD_HOOK INSTALLATION_ID INSTANCE_LABEL SYNC_OPTIONS"
    " SYNC_WAVE TRACKING_ID sync_options",
    "kube._apply.applier": "Applier",
    "kube._cluster": "Cluster",
    "kube._apply.handling": "Handling",
    "kube._apply.turns": "SYNC_PHASES Turn helm_events hook_phases hook_weight",
    "kube._patch.json_patches": "json_patch require_json_patch",
    "kube._patch.merging": "strategic_merge",
    "kube._patch.pod_changes": "append_to_pod merge_into_pod missing_defaults",
    "kube._pods.finding": "containers is_workload may_hold_pods operator_makes_pods"
    " operator_pod_fields pod_spec_paths pod_specs pod_templates",
    "kube._pods.images": "ImageField ImageName image_fields images registry_prefix",
    "kube._policies": "plural_of webhook_guards",
    "kube._references.finders": "LabelReference Reference",
    "kube._references.finding": "label_references references",
    "kube._validate.field": "Problem",
    "kube._validate.validation": "has_field pod_problems problems",
}
if not TYPE_CHECKING:
    __getattr__, __dir__, __all__ = lazy_exports(__name__, _EXPORTS)
