"""Whether the rules and selectors of a policy or a binding take in a request to create."""

from collections.abc import Mapping
from typing import NamedTuple

from manifest_fixups._data import JsonObject, JsonValue, mapping_at, mappings_at
from manifest_fixups.kube._api.kinds import group_kind
from manifest_fixups.kube._api.label_selectors import all_hold, selector_requirements

NAME_LABEL = "kubernetes.io/metadata.name"


class Creation(NamedTuple):
    """The object as it is admitted, its resource's name, and its Namespace if that is known."""

    body: JsonObject
    plural: str
    namespace: JsonObject | None

    @property
    def home(self) -> str | None:
        return mapping_at(self.body, "metadata").get("namespace")


def matches(constraints: JsonObject, creation: Creation) -> bool | None:
    """None where it depends on the labels of a Namespace that is not known."""
    rules = list(mappings_at(constraints, ("resourceRules", "*")))
    exclusions = mappings_at(constraints, ("excludeResourceRules", "*"))
    is_covered = not rules or any(_covers(rule, creation) for rule in rules)
    if not is_covered or any(_covers(rule, creation) for rule in exclusions):
        return False
    if not all_hold(
        selector_requirements(constraints.get("objectSelector")), labels_of(creation.body)
    ):
        return False
    wanted = list(selector_requirements(constraints.get("namespaceSelector")))
    if group_kind(creation.body) == ("", "Namespace"):
        return all_hold(wanted, labels_of(creation.body))
    if not creation.home:
        return True
    if creation.namespace is not None:
        return all_hold(wanted, labels_of(creation.namespace))
    by_name = [each for each in wanted if each.key == NAME_LABEL]
    if not all_hold(by_name, {NAME_LABEL: creation.home}):
        return False
    return True if len(by_name) == len(wanted) else None


def labels_of(body: JsonObject) -> Mapping[str, str]:
    return mapping_at(body, "metadata", "labels")


def _covers(rule: JsonObject, creation: Creation) -> bool:
    group, _, version = str(creation.body.get("apiVersion")).rpartition("/")
    scope = "Namespaced" if creation.home else "Cluster"
    name, names = mapping_at(creation.body, "metadata").get("name"), rule.get("resourceNames")
    return (
        covers_resource(rule, group, creation.plural, scope)
        and lists(rule.get("apiVersions"), version)
        and (not names or lists(names, str(name)))
    )


def covers_resource(rule: JsonObject, group: str, plural: str, scope: str) -> bool:
    return (
        lists(rule.get("operations"), "CREATE")
        and lists(rule.get("apiGroups"), group)
        and lists(rule.get("resources"), plural, f"{plural}/*", "*/*")
        and rule.get("scope") in (None, "*", scope)
    )


def lists(listed: JsonValue, *wanted: str) -> bool:
    return isinstance(listed, list) and any(each in listed for each in ("*", *wanted))
