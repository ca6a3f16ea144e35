"""What a reference is, and the forms in which a field names other objects.

In a finder's path, "*" is every item of a list, and "~1" is a slash in a key. Its kind is written
"Kind.group".
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, NamedTuple, TypeAlias

from manifest_fixups._data import JsonObject, JsonPath, JsonValue, dig, mapping_at, values_at
from manifest_fixups.kube._api.kinds import (
    NAMESPACE,
    Kind,
    is_built_in,
    is_known_cluster_scoped,
    parse_kind,
)

ANY_GROUP = "*"
Use: TypeAlias = Literal["needed", "optional", "mounted", "made"]
RBAC, ADMISSION = "rbac.authorization.k8s.io", "admissionregistration.k8s.io"
# Every namespace has this label, so a selector on it names namespaces.
_NAMESPACE_NAME_LABEL = "kubernetes.io/metadata.name"
# The kinds that a role's rule may name single objects of, by their plural.
_NAMED_IN_RULES = {
    "configmaps": "ConfigMap",
    "secrets": "Secret",
    "services": "Service",
    "serviceaccounts": "ServiceAccount",
    "namespaces": "Namespace",
    "persistentvolumeclaims": "PersistentVolumeClaim",
    "deployments": "Deployment.apps",
    "statefulsets": "StatefulSet.apps",
    "daemonsets": "DaemonSet.apps",
    "jobs": "Job.batch",
    "cronjobs": "CronJob.batch",
    "roles": f"Role.{RBAC}",
    "clusterroles": f"ClusterRole.{RBAC}",
    "mutatingwebhookconfigurations": f"MutatingWebhookConfiguration.{ADMISSION}",
    "validatingwebhookconfigurations": f"ValidatingWebhookConfiguration.{ADMISSION}",
}


def aliases_of(kind: Kind) -> list[Kind]:
    """Return the values of `Reference.group_kind` that can mean `kind`."""
    return [kind] if is_built_in(*kind) else [kind, (ANY_GROUP, kind[1].capitalize())]


@dataclass(frozen=True)
class Reference:
    """One object's mention of another by its name.

    Args:
        group: The API group of the object that is meant.
        kind: Its kind.
        name: Its name.
        namespace: The one that the reference gives, or else the referring object's own. It is None
            for a cluster-scoped kind.
        path: Where the string with the name is.
        optional: The object need not exist.
        is_local: It gives no namespace, and so follows the referring object wherever that goes.
        lacks_namespace: The API server would refuse it, because it has to give a namespace.
        is_mounted: A pod sees the object's content, as files or as variables.
        makes: A controller makes the object, as cert-manager makes a Certificate's Secret.
        spelling: How the string is made of `{name}`, and perhaps of `{namespace}`.
        namespace_key: The key beside the name that takes a namespace, if there is one.
        is_guess: Only the field's name and shape say that it is a reference. So it counts only
            where an object of that kind and name is known. Its `group` is "*" if any would do.
    """

    group: str
    kind: str
    name: str
    namespace: str | None
    path: JsonPath
    optional: bool
    is_local: bool = True
    lacks_namespace: bool = False
    is_mounted: bool = False
    makes: bool = False
    spelling: str = "{name}"
    namespace_key: str | None = None
    is_guess: bool = False

    @property
    def group_kind(self) -> Kind:
        """The group and the kind, as `Resource.group_kind` gives them."""
        return self.group, self.kind

    def point_to(self, body: JsonObject, *, name: str, namespace: str | None) -> bool:
        """Change the referring `body`, so that this reference means `name` in `namespace`.

        Returns False if the field has no place for another namespace. The name is set either way.
        """
        holder, spells_namespace = dig(body, self.path[:-1]), "{namespace}" in self.spelling
        if name != self.name or spells_namespace:
            holder[self.path[-1]] = self.spelling.format(name=name, namespace=namespace)
        if self.namespace_key and namespace != self.namespace:
            holder[self.namespace_key] = namespace
        return namespace == self.namespace or bool(self.namespace_key) or spells_namespace


@dataclass(frozen=True)
class LabelReference:
    """The label `selector` at `path`, which chooses objects of this `group` and `kind`."""

    group: str
    kind: str
    selector: JsonObject
    path: JsonPath


class Site(NamedTuple):
    """The `value` at a `path` of an object's `body`, whose own namespace is `home`."""

    body: JsonObject
    home: str | None
    path: JsonPath
    value: JsonValue

    @property
    def holder(self) -> JsonObject:
        return mapping_at(dig(self.body, self.path[:-1]))


class Name(NamedTuple):
    """A string that is the name, or that spells it."""

    path: str
    kind: str
    use: Use = "needed"
    spelling: str = "{name}"

    def find(self, site: Site) -> Iterator[Reference]:
        parts = isinstance(site.value, str) and _parser(self.spelling).fullmatch(site.value)
        if parts:
            found = reference_to(parse_kind(self.kind), parts["name"], site, self.use)
            yield in_namespace(
                parts.groupdict().get("namespace"), replace(found, spelling=self.spelling)
            )


class Ref(NamedTuple):
    """A mapping with a `name`. Its other keys may give a kind, a group and a namespace."""

    path: str
    kind: str = ""
    use: Use = "needed"
    namespace: Literal["never", "allowed", "required"] = "never"

    def find(self, site: Site) -> Iterator[Reference]:
        given = mapping_at(site.value)
        name, kind = given.get("name"), kind_in(given, parse_kind(self.kind))
        if not (name and isinstance(name, str) and kind):
            return
        found = reference_to(kind, name, site._replace(path=(*site.path, "name")), self.use)
        if self.namespace != "never" or given.get("namespace"):
            found = in_namespace(given.get("namespace"), replace(found, namespace_key="namespace"))
        if self.namespace == "required" and found.is_local:
            found = replace(found, namespace=None, lacks_namespace=True)
        yield found


class Selects(NamedTuple):
    """A label selector. It names nothing, unless it chooses namespaces by their names."""

    path: str
    kind: str

    def find(self, site: Site) -> Iterator[Reference]:
        if self.kind != "Namespace":
            return
        found = list(values_at(site.value, ("matchLabels", _NAMESPACE_NAME_LABEL), site.path))
        for path, term in values_at(site.value, ("matchExpressions", "*"), site.path):
            if mapping_at(term).get("key") == _NAMESPACE_NAME_LABEL:
                found += values_at(term, ("values", "*"), path)
        for path, name in found:
            if isinstance(name, str):
                yield Reference(*NAMESPACE, name, None, path, optional=True)


class NameInRule(NamedTuple):
    """One of the `resourceNames` of a role's rule, whose `resources` say what kind is meant."""

    path: str

    def find(self, site: Site) -> Iterator[Reference]:
        listed = values_at(dig(site.body, site.path[:-2]), ("resources", "*"))
        plurals = {str(plural).partition("/")[0] for _, plural in listed}
        for plural, kind in _NAMED_IN_RULES.items():
            if plural in plurals:
                yield from Name(self.path, kind, "optional").find(site)


Finder: TypeAlias = Name | Ref | Selects | NameInRule


def reference_to(kind: Kind, name: str, site: Site, use: Use) -> Reference:
    """Return a reference to an object in the referring object's own namespace."""
    return Reference(
        *kind,
        name,
        None if is_known_cluster_scoped(kind) else site.home,
        site.path,
        optional=use in ("optional", "made") or site.holder.get("optional") is True,
        is_mounted=use == "mounted",
        makes=use == "made",
    )


def kind_in(given: JsonObject, default: Kind) -> Kind | None:
    """Return the kind that a mapping such as `{kind, apiGroup, name}` names, or None."""
    kind, version = given.get("kind") or default[1], given.get("apiVersion")
    from_version = version.rpartition("/")[0] if isinstance(version, str) and version else None
    groups = (given.get("apiGroup") or None, given.get("group"), from_version, default[0])
    group = next(group for group in groups if isinstance(group, str))
    # A binding's users and groups are no objects.
    is_object = isinstance(kind, str) and kind not in ("", "User", "Group")
    return ("" if group == "core" else group, kind) if is_object else None


def in_namespace(namespace: JsonValue, reference: Reference) -> Reference:
    """Return the reference in the namespace that it gives, if it gives one."""
    if not namespace:
        return reference
    has_none = is_known_cluster_scoped(reference.group_kind)
    return replace(reference, namespace=None if has_none else str(namespace), is_local=False)


@cache
def _parser(spelling: str) -> re.Pattern[str]:
    return re.compile(spelling.format(namespace="(?P<namespace>[^/:]+)", name="(?P<name>.+)"), re.S)


def below(prefix: str, *finders: Finder) -> tuple[Finder, ...]:
    return tuple(finder._replace(path=f"{prefix}/{finder.path}".rstrip("/")) for finder in finders)


def selects(**kinds: str) -> tuple[Finder, ...]:
    return tuple(Selects(f"spec/{field}", kind) for field, kind in kinds.items())
