"""Well-known kinds and their scopes. A kind is a pair of an API group and a name."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import TypeAlias

from manifest_fixups._data import JsonObject
from manifest_fixups._typos import meant_by
from manifest_fixups.kube._api import builtin_scopes

Kind: TypeAlias = tuple[str, str]

CRD = ("apiextensions.k8s.io", "CustomResourceDefinition")
NAMESPACE = ("", "Namespace")
WEBHOOK_CONFIGURATIONS = (
    ("admissionregistration.k8s.io", "MutatingWebhookConfiguration"),
    ("admissionregistration.k8s.io", "ValidatingWebhookConfiguration"),
)
BUILT_IN_NAMESPACES = frozenset(("default", "kube-system", "kube-public", "kube-node-lease"))


def group_kind(body: JsonObject) -> Kind:
    """Return the API group and the kind of the object `body`. The core group is ""."""
    if not isinstance(body, (dict, Mapping)):
        raise TypeError(
            f"this takes plain data, as resource.read() gives, and no {type(body).__name__}"
        )
    return str(body.get("apiVersion") or "").rpartition("/")[0], str(body.get("kind") or "")


def kind_name(kind: Kind) -> str:
    """Spell `kind` as flags and messages do, such as "Certificate.cert-manager.io"."""
    return f"{kind[1]}.{kind[0]}".rstrip(".")


def parse_kind(name: str) -> Kind:
    kind, _, group = name.partition(".")
    return group, kind


def built_in_is_cluster_scoped(group: str, kind: str) -> bool | None:
    """Say whether a built-in kind is cluster-scoped. Return None for any other kind."""
    if kind in builtin_scopes.NAMESPACED.get(group, ()):
        return False
    return True if kind in builtin_scopes.CLUSTER.get(group, ()) else None


def is_built_in(group: str, kind: str) -> bool:
    """Say whether Kubernetes itself has `kind` in `group`, or once had."""
    return built_in_is_cluster_scoped(group, kind) is not None


def catalogue_is_cluster_scoped(group: str, kind: str) -> bool | None:
    """Say whether a kind in the catalogue is cluster-scoped. Return None for any other."""
    from manifest_fixups.kube._api import catalogue

    if kind in catalogue.NAMESPACED.get(group, "").split():
        return False
    if kind in catalogue.CLUSTER.get(group, "").split():
        return True
    dotted = "." + group
    if group in catalogue.OTHERWISE_NAMESPACED and not meant_by(kind, catalogued_kinds(group)):
        # The operators' habit is to start the name of a cluster-wide twin like this.
        return None if kind.startswith("Cluster") and kind != "Cluster" else False
    if kind == "ClusterProviderConfig" and dotted.endswith((".m.upbound.io", ".m.crossplane.io")):
        # Every Crossplane provider has this one kind among its namespaced ones.
        return True
    return next((scope for end, scope in catalogue.WHOLE_GROUPS if dotted.endswith(end)), None)


def catalogued_kinds(group: str) -> list[str]:
    from manifest_fixups.kube._api import catalogue

    return f"{catalogue.CLUSTER.get(group, '')} {catalogue.NAMESPACED.get(group, '')}".split()


@cache
def is_known_cluster_scoped(kind: tuple[str, str]) -> bool:
    built_in = built_in_is_cluster_scoped(*kind)
    return bool(catalogue_is_cluster_scoped(*kind) if built_in is None else built_in)


@cache
def known_kinds() -> frozenset[str]:
    """Return the names of the built-in kinds and those in the catalogue, without groups."""
    from manifest_fixups.kube._api import catalogue

    built_in = (*builtin_scopes.CLUSTER.values(), *builtin_scopes.NAMESPACED.values())
    custom = map(str.split, (*catalogue.CLUSTER.values(), *catalogue.NAMESPACED.values()))
    return frozenset(kind for kinds in (*built_in, *custom) for kind in kinds)
