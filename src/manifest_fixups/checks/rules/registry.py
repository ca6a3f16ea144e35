"""The built-in rules, in the order in which one object's findings are shown, and users' rules."""

from collections.abc import Callable, Iterable

from manifest_fixups._errors import ConfigError
from manifest_fixups.analysis import Survey
from manifest_fixups.checks._rule import Problems, Rule
from manifest_fixups.checks.rules import (
    applying,
    later_syncs,
    links,
    metadata,
    namespaces,
    ordering,
    server,
    workloads,
)

ENTRY_POINTS = "manifest_fixups.rules"
RULES = {
    rule.name: rule
    for rule in (
        server.unreadable,
        namespaces.missing_namespace,
        namespaces.reference_without_namespace,
        metadata.duplicate_object,
        metadata.duplicate_node_port,
        ordering.ahead_of_definition,
        server.unserved_version,
        metadata.invalid_name,
        metadata.invalid_label,
        metadata.invalid_annotation,
        workloads.selector_mismatch,
        server.removed_api,
        server.unknown_api,
        server.invalid_type,
        server.invalid_value,
        server.pod_security,
        server.admission_policy,
        server.cel_not_installed,
        workloads.invalid_image,
        links.missing_key,
        links.missing_port,
        server.deprecated,
        namespaces.undeclared_namespace,
        namespaces.unknown_scope,
        server.unknown_field,
        applying.too_large,
        applying.generated_name,
        applying.forced_server_side,
        applying.repeated_item,
        applying.null_field,
        applying.unknown_hook,
        applying.ignored_annotation,
        ordering.needed_earlier,
        ordering.unbound_claim,
        ordering.never_healthy,
        later_syncs.drift,
        later_syncs.job_runs_again,
        later_syncs.autoscaled_replicas,
        later_syncs.wiped_at_sync,
        later_syncs.replace_refused,
        later_syncs.hook_left_behind,
        later_syncs.hook_in_use,
        namespaces.tracked_crd,
        namespaces.unprotected_namespace,
        links.dangling_reference,
        links.selects_a_job,
        namespaces.half_protected,
        applying.excluded_kind,
        applying.delete_hook,
        later_syncs.placeholder_ca_bundle,
        server.dropped_field,
    )
}


def all_rules(given: Iterable[Rule | Callable[[Survey], Problems]]) -> dict[str, Rule]:
    """Return the built-in rules, those of installed packages, and the `given` ones."""
    rules = dict(RULES)
    for rule in (*_installed(), *(_as_rule(entry, "") for entry in given)):
        if rules.setdefault(rule.name, rule) != rule:
            raise ConfigError(f"two rules are named {rule.name!r}; rename one")
    return rules


def _installed() -> Iterable[Rule]:
    from importlib.metadata import entry_points

    for point in sorted(entry_points(group=ENTRY_POINTS), key=lambda point: point.name):
        try:
            loaded = point.load()
        except Exception as error:
            problem = f"the rule {point.name!r} cannot be loaded ({type(error).__name__})"
            raise ConfigError(f"{problem}; fix or uninstall {point.value}") from error
        yield _as_rule(loaded, point.name)


def _as_rule(given: object, name: str) -> Rule:
    if isinstance(given, Rule):
        return given
    if not callable(given):
        raise ConfigError(f"a rule is a Rule or a function, not {type(given).__name__}")
    name = name or getattr(given, "__name__", type(given).__name__).replace("_", "-")
    return Rule(name, "error", "fix it at its source", given)
