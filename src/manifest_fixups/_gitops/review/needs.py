"""Which of the apps that a change leaves alone a verdict on it needs."""

import operator
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from manifest_fixups import analysis, kube
from manifest_fixups._data import dig, mapping_at
from manifest_fixups._gitops.app import App
from manifest_fixups._gitops.review.neighbours import POLICIES
from manifest_fixups._gitops.summaries import Summary
from manifest_fixups._model import Manifest, Resource
from manifest_fixups.analysis._references import references_of
from manifest_fixups.kube._cluster import ARGOCD_GROUP, ARGOCD_KINDS

_LOOKED_INTO = ("ConfigMap", "Secret", "Service")
_BINDING_OTHERS = ("CustomResourceDefinition", "Namespace", *POLICIES)
_ARGOCDS = [(ARGOCD_GROUP, kind) for kind in ARGOCD_KINDS]


class Needs(NamedTuple):
    """What the change to one app calls for among the other apps of its cluster.

    Args:
        admission: Those with policies or Namespaces are rendered.
        crds: Those that hold the CRDs of these groups are rendered.
        everything: All are rendered, since one may own a new object or hold a reference's target.
        recheck: All are checked again, since they may depend on what has changed.
    """

    admission: bool = False
    crds: frozenset[str] = frozenset()
    everything: bool = False
    recheck: bool = False

    def __or__(self, other: "Needs") -> "Needs":
        return Needs._make(map(operator.or_, self, other))

    def calls_for(self, summary: Summary, app: App) -> bool:
        """Say whether an `app` whose render has this `summary` is needed."""
        if self.everything or self.recheck or not self.crds.isdisjoint(summary.groups):
            return True
        labels_its_namespace = bool(dig(app.spec, ("syncPolicy", "managedNamespaceMetadata")))
        return self.admission and (
            labels_its_namespace or summary.has_any(("Namespace", *POLICIES))
        )


def needs_of(
    old: Manifest, new: Manifest, has_new_home: bool, known: Collection[kube.Kind]
) -> Needs:
    """Return what a change to one app needs from the other apps of its cluster.

    `has_new_home` says that the app has another destination, or other labels on its Namespace.
    The CRDs of `known` are at hand.
    """
    before, after = ({resource.identity: resource for resource in side} for side in (old, new))
    if has_new_home or before.keys() - after.keys():
        return Needs(recheck=True)
    changed = [
        (before.get(key), now)
        for key, now in after.items()
        if key not in before or before[key].text != now.text
    ]
    kinds = {now.group_kind for _, now in changed} - {*known, *analysis.definitions(new)}
    groups = {kind[0] for kind in kinds if not kube.is_built_in(*kind) and kind not in _ARGOCDS}
    return Needs(
        admission=bool(changed),
        crds=frozenset(groups),
        everything=any(not was or _links(now) - _links(was) for was, now in changed),
        recheck=any(_binds_others(was, now) for was, now in changed),
    )


def _links(resource: Resource) -> set[str]:
    """Return a description of each reference to a key or a port of another object."""
    found = [reference for reference in references_of(resource) if reference.kind in _LOOKED_INTO]
    body = resource.read() if found else {}
    holders = (mapping_at(dig(body, reference.path[:-1])) for reference in found)
    beside = (
        [holder.get(key) for key in ("key", "items", "port", "servicePort")] for holder in holders
    )
    return {
        repr((reference.kind, reference.namespace, reference.name, more))
        for reference, more in zip(found, beside, strict=True)
    }


def _binds_others(was: Resource | None, now: Resource) -> bool:
    if now.kind in _BINDING_OTHERS:
        return not was or was.get("spec") != now.get("spec") or _levels(was) != _levels(now)
    return now.kind in _LOOKED_INTO and bool(was and set(_offers(was)) - set(_offers(now)))


def _levels(resource: Resource) -> Mapping[str, str]:
    return resource.labels if resource.kind == "Namespace" else {}


def _offers(resource: Resource) -> Iterator[str]:
    body = resource.read()
    for field in ("data", "stringData", "binaryData"):
        yield from mapping_at(body, field)
    for port in kube.mappings_at(body, ("spec", "ports", "*")):
        yield from (str(port.get("name")), str(port.get("port")))
