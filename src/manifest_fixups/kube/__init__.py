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
    from manifest_fixups.kube._annotations import (
        ARGOCD_HOOK as ARGOCD_HOOK,
        INSTALLATION_ID as INSTALLATION_ID,
        INSTANCE_LABEL as INSTANCE_LABEL,
        SYNC_OPTIONS as SYNC_OPTIONS,
        SYNC_WAVE as SYNC_WAVE,
        TRACKING_ID as TRACKING_ID,
        sync_options as sync_options,
    )
    from manifest_fixups.kube._image_names import (
        ImageName as ImageName,
        registry_prefix as registry_prefix,
    )
    from manifest_fixups.kube._images import (
        ImageField as ImageField,
        image_fields as image_fields,
        images as images,
    )
    from manifest_fixups.kube._immutable import is_immutable as is_immutable
    from manifest_fixups.kube._json_patch import (
        json_patch as json_patch,
        require_json_patch as require_json_patch,
    )
    from manifest_fixups.kube._kinds import (
        BUILT_IN_NAMESPACES as BUILT_IN_NAMESPACES,
        CRD as CRD,
        NAMESPACE as NAMESPACE,
        WEBHOOK_CONFIGURATIONS as WEBHOOK_CONFIGURATIONS,
        Kind as Kind,
        group_kind as group_kind,
        kind_name as kind_name,
    )
    from manifest_fixups.kube._label_selectors import (
        Requirement as Requirement,
        selector_requirements as selector_requirements,
    )
    from manifest_fixups.kube._names import (
        broken_name_rule as broken_name_rule,
        broken_text_rule as broken_text_rule,
        is_placeholder as is_placeholder,
        require_annotation as require_annotation,
        require_label as require_label,
        require_namespace as require_namespace,
        shorten_label as shorten_label,
    )
    from manifest_fixups.kube._patterns import go_pattern as go_pattern
    from manifest_fixups.kube._pod_changes import (
        append_to_pod as append_to_pod,
        merge_into_pod as merge_into_pod,
        missing_defaults as missing_defaults,
    )
    from manifest_fixups.kube._pods import (
        containers as containers,
        is_workload as is_workload,
        may_hold_pods as may_hold_pods,
        operator_makes_pods as operator_makes_pods,
        operator_pod_fields as operator_pod_fields,
        pod_spec_paths as pod_spec_paths,
        pod_specs as pod_specs,
        pod_templates as pod_templates,
    )
    from manifest_fixups.kube._problem import Problem as Problem
    from manifest_fixups.kube._quantities import parse_quantity as parse_quantity
    from manifest_fixups.kube._references import (
        LabelReference as LabelReference,
        Reference as Reference,
        label_references as label_references,
        references as references,
    )
    from manifest_fixups.kube._removed_apis import api_removal as api_removal
    from manifest_fixups.kube._scope_tables import is_built_in as is_built_in
    from manifest_fixups.kube._strategic_merge import strategic_merge as strategic_merge
    from manifest_fixups.kube._turns import (
        SYNC_PHASES as SYNC_PHASES,
        Turn as Turn,
        helm_events as helm_events,
        hook_phases as hook_phases,
        hook_weight as hook_weight,
        turn as turn,
    )
    from manifest_fixups.kube._validation import (
        has_field as has_field,
        pod_problems as pod_problems,
        problems as problems,
    )
    from manifest_fixups.kube._webhooks import (
        plural_of as plural_of,
        webhook_guards as webhook_guards,
    )
else:
    __getattr__, __dir__ = lazy_exports(__name__)
