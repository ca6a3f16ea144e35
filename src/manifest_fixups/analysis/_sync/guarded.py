"""The objects that a webhook of the same stream refuses until its workload is up."""

from collections import defaultdict
from collections.abc import Iterator

from manifest_fixups import kube
from manifest_fixups._model import Resource
from manifest_fixups.analysis._survey import Survey
from manifest_fixups.analysis._sync.needs import Backends, Need
from manifest_fixups.kube._pods.texts import flags_of

# Argo CD applies the first two ahead of their users, and no webhook sees the others.
_NEVER_WAITING = (kube.NAMESPACE, kube.CRD, *kube.WEBHOOK_CONFIGURATIONS)


def webhook_needs(survey: Survey, synced: list[Resource], named: list[Need]) -> Iterator[Need]:
    guards = [resource for resource in synced if resource.group_kind in kube.WEBHOOK_CONFIGURATIONS]
    if not guards:
        return
    stream, requires = _Stream(survey, synced), defaultdict(list)
    for need in named:
        requires[need.resource.key].append(need.needed)
    webhooks = [(guard, *webhook) for guard in guards for webhook in stream.webhooks_of(guard)]
    of_any = _closure([resource for *_, backend in webhooks for resource in backend], requires)
    for guard, webhook, backend in webhooks:
        patchers = stream.patchers.get(guard.name, [])
        own = _closure([*backend, *patchers], requires)
        guarded = [
            resource
            for resource in stream.guarded_by(webhook)
            # One webhook's workload does not wait for another's, but its Certificate does.
            if resource.key not in own
            and not (resource.key in of_any and kube.is_built_in(*resource.group_kind))
        ]
        for obj in guarded:
            yield from (Need(obj, b, f"serves the webhook of {guard}", guard) for b in backend)
            yield from (Need(obj, p, f"gives {guard} its certificate", guard) for p in patchers)


def _closure(start: list[Resource], requires: dict[int, list[Resource]]) -> set[int]:
    seen, waiting = set(), list(start)
    while waiting:
        resource = waiting.pop()
        if resource.key not in seen:
            seen.add(resource.key)
            waiting += requires.get(resource.key, ())
    return seen


class _Stream:
    """Indexes, so that the cost does not grow with webhooks times objects."""

    def __init__(self, survey: Survey, synced: list[Resource]) -> None:
        self._survey, self._synced = survey, {resource.key for resource in synced}
        self._by_group: dict[str, dict[str, list[Resource]]] = defaultdict(dict)
        self._backends = Backends(survey, synced)
        self.patchers: dict[str, list[Resource]] = defaultdict(list)
        for obj in (r for r in synced if r.group_kind not in _NEVER_WAITING):
            self._by_group[obj.group].setdefault(survey.plural_of(obj.group_kind), []).append(obj)
            if obj.kind == "Job":
                # Many charts have a Job of kube-webhook-certgen write the CA into the webhook.
                for flag in flags_of(survey.body(obj)):
                    if flag.name == "--webhook-name":
                        self.patchers[flag.value].append(obj)

    def webhooks_of(self, guard: Resource) -> Iterator[tuple[dict[str, object], list[Resource]]]:
        """Yield each webhook that the stream serves, with its workloads and its Service."""
        for reference in self._survey.references(guard):
            services = self._survey.providers(reference) if reference.kind == "Service" else []
            for service in (service for service in services if service.key in self._synced):
                if workloads := self._backends.behind(service):
                    webhook = self._survey.body(guard)["webhooks"][reference.path[1]]
                    yield webhook, [*workloads, service]

    def guarded_by(self, webhook: dict[str, object]) -> Iterator[Resource]:
        groups, plurals = (
            {str(word) for _, word in kube.values_at(webhook, ("rules", "*", field, "*"))}
            for field in ("apiGroups", "resources")
        )
        plurals = {plural.partition("/")[0] for plural in plurals}
        for group in list(self._by_group) if "*" in groups else sorted(groups):
            by_plural = self._by_group[group]
            for plural in by_plural if "*" in plurals else sorted(plurals):
                for resource in by_plural.get(plural, ()):
                    home_labels = self._home_labels(resource)
                    if kube.webhook_guards(webhook, group, plural, resource.labels, home_labels):
                        yield resource

    def _home_labels(self, resource: Resource) -> dict[str, str] | None:
        if self._survey.scopes[resource.group_kind].cluster:
            return None
        name = self._survey.namespace_of(resource) or ""
        home = self._survey.namespaces.get(name)
        return {**(home.labels if home else {}), "kubernetes.io/metadata.name": name}
