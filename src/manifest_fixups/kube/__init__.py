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
    from manifest_fixups.kube._admission import (
        plural_of as plural_of,
        webhook_guards as webhook_guards,
    )
    from manifest_fixups.kube._api import (
        BUILT_IN_NAMESPACES as BUILT_IN_NAMESPACES,
        CRD as CRD,
        NAMESPACE as NAMESPACE,
        WEBHOOK_CONFIGURATIONS as WEBHOOK_CONFIGURATIONS,
        Kind as Kind,
        Requirement as Requirement,
        api_removal as api_removal,
        broken_name_rule as broken_name_rule,
        broken_text_rule as broken_text_rule,
        go_pattern as go_pattern,
        group_kind as group_kind,
        is_built_in as is_built_in,
        is_placeholder as is_placeholder,
        kind_name as kind_name,
        parse_quantity as parse_quantity,
        require_annotation as require_annotation,
        require_label as require_label,
        require_namespace as require_namespace,
        selector_requirements as selector_requirements,
        shorten_label as shorten_label,
    )
    from manifest_fixups.kube._apply import (
        ARGOCD_HOOK as ARGOCD_HOOK,
        INSTALLATION_ID as INSTALLATION_ID,
        INSTANCE_LABEL as INSTANCE_LABEL,
        SYNC_OPTIONS as SYNC_OPTIONS,
        SYNC_PHASES as SYNC_PHASES,
        SYNC_WAVE as SYNC_WAVE,
        TRACKING_ID as TRACKING_ID,
        Applier as Applier,
        Handling as Handling,
        Turn as Turn,
        helm_events as helm_events,
        hook_phases as hook_phases,
        hook_weight as hook_weight,
        sync_options as sync_options,
        turn as turn,
    )
    from manifest_fixups.kube._patch import (
        append_to_pod as append_to_pod,
        json_patch as json_patch,
        merge_into_pod as merge_into_pod,
        missing_defaults as missing_defaults,
        require_json_patch as require_json_patch,
        strategic_merge as strategic_merge,
    )
    from manifest_fixups.kube._pods import (
        ImageField as ImageField,
        ImageName as ImageName,
        containers as containers,
        image_fields as image_fields,
        images as images,
        is_workload as is_workload,
        may_hold_pods as may_hold_pods,
        operator_makes_pods as operator_makes_pods,
        operator_pod_fields as operator_pod_fields,
        pod_spec_paths as pod_spec_paths,
        pod_specs as pod_specs,
        pod_templates as pod_templates,
        registry_prefix as registry_prefix,
    )
    from manifest_fixups.kube._references import (
        LabelReference as LabelReference,
        Reference as Reference,
        label_references as label_references,
        references as references,
    )
    from manifest_fixups.kube._validate import (
        Problem as Problem,
        has_field as has_field,
        is_immutable as is_immutable,
        pod_problems as pod_problems,
        problems as problems,
    )
else:
    __getattr__, __dir__ = lazy_exports(__name__)
