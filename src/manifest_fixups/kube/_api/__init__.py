"""Kinds, names, scopes, selectors, quantities, and a Secret's content."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .formats import FORMATS, is_base64, is_cidr, is_ip_address, is_time
    from .kinds import (
        BUILT_IN_NAMESPACES,
        CRD,
        NAMESPACE,
        WEBHOOK_CONFIGURATIONS,
        Kind,
        group_kind,
        kind_name,
        parse_kind,
    )
    from .label_selectors import Requirement, all_hold, parse_selector, selector_requirements
    from .names import (
        DNS_LABEL_RULE,
        KEY_RULE,
        LABEL_RULE,
        broken_name_rule,
        broken_text_rule,
        is_dns_label,
        is_dns_subdomain,
        is_key,
        is_label_value,
        is_path_segment,
        is_placeholder,
        require_annotation,
        require_label,
        require_namespace,
        shorten_label,
    )
    from .patterns import go_pattern
    from .quantities import canonical_quantity, parse_quantity
    from .removed_apis import SAME_FIELDS, api_removal, first_release
    from .scope_tables import (
        built_in_is_cluster_scoped,
        catalogue_is_cluster_scoped,
        catalogued_kinds,
        is_built_in,
        is_known_cluster_scoped,
        known_kinds,
    )
    from .secrets import (
        CREDENTIAL_HINT,
        DATA_FIELDS,
        MASK,
        MASK_CHANGED,
        is_secret,
        plain_secret_values,
        secret_as_stored,
        secret_values,
        spells_a_secret,
        stray_keys,
        with_strays_gathered,
        without_secrets,
    )
else:
    __getattr__, __dir__ = lazy_exports(__name__)
