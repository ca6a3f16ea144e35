"""The built-in rules, in the order in which one object's findings are shown."""

from manifest_fixups.checks import definitions, metadata, namespaces, pruning, schema, workloads

RULES = {
    each.name: each
    for each in (
        namespaces.missing_namespace,
        namespaces.reference_without_namespace,
        metadata.duplicate_object,
        definitions.ahead_of_definition,
        definitions.unserved_version,
        metadata.invalid_name,
        metadata.invalid_label,
        metadata.invalid_annotation,
        workloads.selector_mismatch,
        definitions.removed_api,
        schema.invalid_type,
        namespaces.undeclared_namespace,
        namespaces.unknown_scope,
        schema.unknown_field,
        metadata.too_large,
        pruning.tracked_crd,
        pruning.unprotected_namespace,
    )
}
