"""What each object needs of the others before it can be applied, or become healthy."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeVar

from manifest_fixups import kube
from manifest_fixups._model.resource import Resource
from manifest_fixups.analysis._survey import Survey

# Argo CD waits for the health of these, and it depends on what they name.
_WAITING_KINDS = (
    *("PersistentVolumeClaim", "APIService", "Rollout", "Prometheus", "Alertmanager"),
    *("Certificate", "Issuer", "ClusterIssuer", "ExternalSecret", "SecretStore", "ScaledObject"),
)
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
    """What objects name, and the bindings and roles of their pods' accounts."""
    grants: dict[tuple[str | None, str], list[Resource]] = defaultdict(list)
    synced = [resource for resource in survey if id(resource) in turns]
    for binding in (each for each in synced if each.kind in _BINDINGS):
        references = survey.references(binding)
        roles = [r for each in references if "roleRef" in each.path for r in survey.providers(each)]
        for subject in (each for each in references if each.kind == "ServiceAccount"):
            grants[subject.namespace or survey.default_namespace, subject.name] += [binding, *roles]
    for resource in synced:
        runs_pods = kube.is_workload(resource.group_kind) and resource.kind != "CronJob"
        if not (runs_pods or resource.kind in _WAITING_KINDS):
            continue
        references = survey.references(resource)
        for each in references:
            if not each.optional or "imagePullSecrets" in each.path:
                providers = [
                    p for p in survey.providers(each) if id(p) in turns and p is not resource
                ]
                if providers:
                    first = min(providers, key=lambda provider: turns[id(provider)])
                    yield Need(
                        resource,
                        first,
                        "it names" if first.kind == each.kind else f"makes its {each.kind}",
                    )
        account = next(
            (each.name for each in references if each.kind == "ServiceAccount"), "default"
        )
        for grant in grants.get((survey.namespace_of(resource), account), ()) if runs_pods else ():
            if id(grant) in turns:
                yield Need(resource, grant, "gives its account rights")
