"""What each object needs of the others before it can be applied, or become healthy."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from manifest_fixups import kube
from manifest_fixups._model import Resource
from manifest_fixups.analysis._survey import Survey
from manifest_fixups.analysis._sync.needs import (
    Backends,
    Need,
    awaited_jobs,
    called_services,
    words_of,
)
from manifest_fixups.kube._apply.health import has_health

# Argo CD waits for the health of these, and a controller runs pods for them.
_KINDS_WITH_PODS = ("Rollout", "Prometheus", "Alertmanager", "Workflow")
_ROUTES = ("HTTPRoute", "GRPCRoute", "Ingress")
_BINDINGS = ("RoleBinding", "ClusterRoleBinding")
_Place = tuple[str | None, str]


def runs_pods(resource: Resource) -> bool:
    """Say whether applying a resource starts pods at once."""
    is_workload = kube.is_workload(resource.group_kind) and resource.kind != "CronJob"
    return is_workload or resource.kind in _KINDS_WITH_PODS


def named_needs(survey: Survey, turns: dict[int, kube.Turn]) -> Iterator[Need]:
    """Yield what each object needs by name: its references, its account's roles, its backends."""
    stream = _Stream(survey, turns)
    for resource in stream.synced:
        if runs_pods(resource):
            yield from stream.of_pods(resource)
        if resource.kind in ("HorizontalPodAutoscaler", *_ROUTES):
            yield from stream.of_follower(resource)
        elif runs_pods(resource) or has_health(resource.group_kind):
            yield from stream.by_name(resource)


class _Stream:
    """The objects that a sync applies, with indexes that keep the cost linear."""

    def __init__(self, survey: Survey, turns: dict[int, kube.Turn]) -> None:
        self._survey, self._turns = survey, turns
        self.synced = [resource for resource in survey if resource.key in turns]

    def by_name(self, resource: Resource) -> Iterator[Need]:
        for reference, provider in self._named_by(resource):
            reason = (
                "it names" if provider.kind == reference.kind else f"makes its {reference.kind}"
            )
            follows = "scaleTargetRef" in reference.path
            # A field that names something other than an input may mean what the operator makes.
            is_an_input = reference.kind in ("Secret", "ConfigMap", "ServiceAccount")
            if reference.is_guess and not is_an_input:
                continue
            is_certain = not reference.optional and (runs_pods(resource) or not reference.is_guess)
            yield Need(resource, provider, reason, None, is_certain, follows)
            if provider.kind == "ServiceAccount" and runs_pods(resource):
                for _, secret in self._named_by(provider):
                    yield Need(resource, secret, "its account pulls images with", is_certain=False)
            elif provider.kind == "Service" and resource.kind == "APIService":
                yield from (Need(resource, w, "serves it") for w in self._backends.behind(provider))

    def of_follower(self, resource: Resource) -> Iterator[Need]:
        for reference, provider in self._named_by(resource):
            if "scaleTargetRef" in reference.path:
                yield Need(resource, provider, "it scales", follows=True)
            elif reference.kind == "Service":
                # Most controllers give an Ingress its address whether or not its Service is there.
                yield Need(
                    resource, provider, "it leads to", None, resource.kind != "Ingress", True
                )

    def of_pods(self, workload: Resource) -> Iterator[Need]:
        for grant in self._grants_of(workload):
            yield Need(workload, grant, "gives its account rights", is_certain=False)
        home = self._survey.namespace_of(workload)
        for name in awaited_jobs(self._survey.body(workload)):
            if (job := self._jobs.get((home, name))) and job is not workload:
                yield Need(workload, job, "its command waits for")
        if workload.group_kind == ("batch", "Job"):
            yield from self._of_stores(workload, home)

    def _of_stores(self, job: Resource, home: str | None) -> Iterator[Need]:
        """Yield a need for each StatefulSet whose Service a Job names as a host.

        A Deployment does not count, since a Job may well name the one that it has to precede.
        """
        # Any other Job may be a backup, which has to end before its database changes.
        runs_at_install = any(event.endswith("-install") for event in job.hooks)
        survey = self._survey
        mounted = [
            survey.body(provider)
            for reference in survey.references(job)
            if reference.is_mounted
            for provider in survey.providers(reference)
        ]
        called = called_services(survey.body(job), mounted, self._service_names, home)
        for name, port in dict.fromkeys(called):
            if not (service := self._services.get((home, name))):
                continue
            ports = kube.values_at(self._survey.body(service), ("spec", "ports", "*", "port"))
            stores = [
                resource
                for resource in self._backends.behind(service)
                if resource.kind == "StatefulSet"
            ]
            if stores and port in (None, *(str(number) for _, number in ports)):
                for obj in (*stores, service):
                    yield Need(job, obj, "it connects to", is_for_the_plan=runs_at_install)

    def _named_by(self, resource: Resource) -> Iterator[tuple[kube.Reference, Resource]]:
        """Yield each reference that has to be met, with the earliest object that meets it."""
        for reference in self._survey.references(resource):
            if not reference.optional or "imagePullSecrets" in reference.path:
                found = self._survey.providers(reference) or self._makers(reference, resource)
                if found := [p for p in found if p.key in self._turns and p is not resource]:
                    yield reference, min(found, key=lambda provider: self._turns[provider.key])

    def _makers(self, reference: kube.Reference, user: Resource) -> list[Resource]:
        if reference.kind not in ("Secret", "ConfigMap"):
            return []
        return self._jobs_by_word.get((self._survey.namespace_of(user), reference.name), [])

    def _grants_of(self, workload: Resource) -> list[Resource]:
        references = self._survey.references(workload)
        accounts = [
            reference.name for reference in references if reference.kind == "ServiceAccount"
        ]
        home = self._survey.namespace_of(workload)
        return [
            grant
            for account in dict.fromkeys(accounts or ["default"])
            for grant in self._grants.get((home, account), ())
            if grant.key in self._turns
        ]

    @cached_property
    def _backends(self) -> Backends:
        return Backends(self._survey, self.synced)

    @cached_property
    def _services(self) -> dict[_Place, Resource]:
        return self._by_place(("", "Service"))

    @cached_property
    def _service_names(self) -> set[str]:
        return {name for _, name in self._services}

    @cached_property
    def _jobs(self) -> dict[_Place, Resource]:
        return self._by_place(("batch", "Job"))

    def _by_place(self, kind: kube.Kind) -> dict[_Place, Resource]:
        chosen = (resource for resource in self.synced if resource.group_kind == kind)
        return {
            (self._survey.namespace_of(resource), resource.name): resource for resource in chosen
        }

    @cached_property
    def _jobs_by_word(self) -> dict[_Place, list[Resource]]:
        """The Jobs that can create objects, by each word that they mention and do not use."""
        found: dict[_Place, list[Resource]] = defaultdict(list)
        for (home, _), job in self._jobs.items():
            references = self._survey.references(job)
            mounted = [reference for reference in references if reference.kind == "ConfigMap"]
            scripts = [
                self._survey.body(p)
                for reference in mounted
                for p in self._survey.providers(reference)
            ]
            words = words_of(self._survey.body(job), scripts)
            roles = (self._survey.body(grant).get("rules") for grant in self._grants_of(job))
            if {"kubectl", "create"} <= words or any(map(_may_create, roles)):
                for word in words - {
                    reference.name for reference in references if not reference.optional
                }:
                    found[home, word].append(job)
        return found

    @cached_property
    def _grants(self) -> dict[_Place, list[Resource]]:
        """The bindings and roles of each account, by its namespace and name."""
        survey = self._survey
        grants: dict[_Place, list[Resource]] = defaultdict(list)
        for binding in (resource for resource in self.synced if resource.kind in _BINDINGS):
            references = survey.references(binding)
            roles = [
                r
                for reference in references
                if "roleRef" in reference.path
                for r in survey.providers(reference)
            ]
            for subject in (
                reference for reference in references if reference.kind == "ServiceAccount"
            ):
                home = subject.namespace or survey.default_namespace
                grants[home, subject.name] += [binding, *roles]
        return grants


def _may_create(rules: object) -> bool:
    def has(rule: object, field: str, *wanted: str) -> bool:
        return any(word in ("*", *wanted) for _, word in kube.values_at(rule, (field, "*")))

    return any(
        has(rule, "verbs", "create") and has(rule, "resources", "secrets", "configmaps")
        for rule in kube.mappings_at(rules, ("*",))
    )
