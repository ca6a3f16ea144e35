"""What each object needs of the others before it can be applied, or become healthy."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from manifest_fixups import kube
from manifest_fixups._model import Resource
from manifest_fixups.analysis._survey import Survey
from manifest_fixups.analysis._sync.backends import Backends

# Argo CD waits for the health of these, and it depends on what they name.
_WAITING_KINDS = (
    *("PersistentVolumeClaim", "APIService", "Certificate", "Issuer", "ClusterIssuer"),
    *("ExternalSecret", "SecretStore", "ClusterSecretStore", "ScaledObject"),
)
# It waits for these too, and a controller runs pods for them.
_KINDS_WITH_PODS = ("Rollout", "Prometheus", "Alertmanager", "Workflow")
_When = TypeVar("_When", kube.Turn, tuple[kube.Turn, int])
_BINDINGS = ("RoleBinding", "ClusterRoleBinding")


@dataclass(frozen=True)
class Need:
    """`resource` needs `needed`, for the `reason` given in words.

    With a `guard`, which is a webhook configuration, `needed` has to be healthy first, but only
    once the guard is in force. Without one it is enough that `needed` is applied no later.
    """

    resource: Resource
    needed: Resource
    reason: str
    guard: Resource | None = None

    def is_met(self, own: _When, needed: _When, guard: _When | None) -> bool:
        """Whether all is well if the three have the turns `own`, `needed` and `guard`."""
        if guard is None:
            return needed <= own
        return own < guard or needed < own


def named_needs(survey: Survey, turns: dict[int, kube.Turn]) -> Iterator[Need]:
    """What objects name, what their pods' accounts need, and the workloads behind an APIService."""
    synced = [resource for resource in survey if resource.key in turns]
    grants, backends = _grants(survey, synced), cache(lambda: Backends(survey, synced))
    for resource in synced:
        runs_pods = kube.is_workload(resource.group_kind) and resource.kind != "CronJob"
        runs_pods |= resource.kind in _KINDS_WITH_PODS
        if not (runs_pods or resource.kind in _WAITING_KINDS):
            continue
        for reference, provider in _named_by(resource, survey, turns):
            is_itself = provider.kind == reference.kind
            yield Need(
                resource, provider, "it names" if is_itself else f"makes its {reference.kind}"
            )
            if provider.kind == "ServiceAccount" and runs_pods:
                for _, secret in _named_by(provider, survey, turns):
                    yield Need(resource, secret, "its account pulls images with")
            elif provider.kind == "Service" and resource.kind == "APIService":
                yield from (Need(resource, w, "serves it") for w in backends().behind(provider))
        if runs_pods:
            accounts = [r.name for r in survey.references(resource) if r.kind == "ServiceAccount"]
            for account in dict.fromkeys(accounts or ["default"]):
                for grant in grants.get((survey.namespace_of(resource), account), ()):
                    if grant.key in turns:
                        yield Need(resource, grant, "gives its account rights")


def _named_by(
    resource: Resource, survey: Survey, turns: dict[int, kube.Turn]
) -> Iterator[tuple[kube.Reference, Resource]]:
    """Each reference that has to be met, with the earliest object of the stream that meets it."""
    for each in survey.references(resource):
        if not each.optional or "imagePullSecrets" in each.path:
            providers = [p for p in survey.providers(each) if p.key in turns and p is not resource]
            if providers:
                yield each, min(providers, key=lambda provider: turns[provider.key])


def _grants(survey: Survey, synced: list[Resource]) -> dict[tuple[str | None, str], list[Resource]]:
    """The bindings and roles of each account, by its namespace and name."""
    grants: dict[tuple[str | None, str], list[Resource]] = defaultdict(list)
    for binding in (each for each in synced if each.kind in _BINDINGS):
        references = survey.references(binding)
        roles = [r for each in references if "roleRef" in each.path for r in survey.providers(each)]
        for subject in (each for each in references if each.kind == "ServiceAccount"):
            grants[subject.namespace or survey.default_namespace, subject.name] += [binding, *roles]
    return grants
