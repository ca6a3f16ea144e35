"""Which objects an admission webhook can refuse."""

from collections.abc import Mapping

from manifest_fixups._data import JsonObject, mappings_at
from manifest_fixups.kube._admission.matching import covers_resource
from manifest_fixups.kube._api.label_selectors import all_hold, selector_requirements


def plural_of(kind: str) -> str:
    """The name of the resource of `kind`, as Kubernetes guesses it where no CRD says."""
    name = kind.lower()
    if name.endswith("y") and not name.endswith(("ay", "ey", "oy")):
        return f"{name[:-1]}ies"
    return name if name == "endpoints" else f"{name}es" if name.endswith("s") else f"{name}s"


def webhook_guards(
    webhook: JsonObject,
    group: str,
    plural: str,
    labels: Mapping[str, str],
    namespace_labels: Mapping[str, str] | None,
) -> bool:
    """Whether creating an object fails while a webhook is down.

    Args:
        webhook: An item of a configuration.
        group: The object's API group.
        plural: Its resource name.
        labels: Its labels.
        namespace_labels: Those of its namespace, or None for a cluster-scoped object.
    """
    scope = "Cluster" if namespace_labels is None else "Namespaced"
    return (
        webhook.get("failurePolicy") != "Ignore"
        and any(
            covers_resource(rule, group, plural, scope)
            for rule in mappings_at(webhook, ("rules", "*"))
        )
        and all_hold(selector_requirements(webhook.get("objectSelector")), labels)
        and (
            namespace_labels is None
            or all_hold(selector_requirements(webhook.get("namespaceSelector")), namespace_labels)
        )
    )
