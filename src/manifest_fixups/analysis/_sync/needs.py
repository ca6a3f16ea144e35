"""What one object needs of another, and how workloads name what they need."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from manifest_fixups import kube
from manifest_fixups._data import JsonObject
from manifest_fixups._model import Resource
from manifest_fixups.analysis._survey import Survey
from manifest_fixups.kube._addresses import Address, hosts_in, service_variables, variable_prefix
from manifest_fixups.kube._pods.texts import Text, texts_of

_When = TypeVar("_When", kube.Turn, tuple[kube.Turn, int])
_SERVING_KINDS = ("Deployment", "StatefulSet", "DaemonSet", "Rollout")
_WORD = re.compile(r"[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?")
# These are the ways of `kubectl wait` and of the image k8s-wait-for.
_AWAITED_JOB = re.compile(
    rf"(?:\bwait\b[^\n;]{{0,200}}?\sjobs?(?:\.batch)?[/ ]|^job(?:-w[er])? )({_WORD.pattern})"
)


@dataclass(frozen=True)
class Need:
    """What one object needs of another, before it can be applied or become healthy.

    Args:
        resource: The object that has the need.
        needed: It has to be applied no later than `resource`.
        reason: Words that complete "needs X, which".
        guard: A webhook configuration. Once that is in force, `needed` has to be healthy first.
        is_certain: False where `resource` may get by without it, as a pod may without its roles.
        follows: `resource` is there for `needed`, as an autoscaler is for its target. So the plan
            delays `resource`, and does not bring `needed` forward.
        is_for_the_plan: False where a move could do harm, so that the author has to choose.
    """

    resource: Resource
    needed: Resource
    reason: str
    guard: Resource | None = None
    is_certain: bool = True
    follows: bool = False
    is_for_the_plan: bool = True

    def is_met(self, own: _When, needed: _When, guard: _When | None) -> bool:
        """Say whether the need is met if its objects are applied in these phases and waves."""
        if guard is None:
            return needed <= own
        return own < guard or needed < own


class Backends:
    """Workloads by their pods' labels, so that the cost is not that of Services times objects."""

    def __init__(
        self, survey: Survey, synced: list[Resource], kinds: tuple[str, ...] = _SERVING_KINDS
    ) -> None:
        self._survey = survey
        self._by_label: dict[object, list[tuple[Resource, dict[str, str]]]] = defaultdict(list)
        for resource in (resource for resource in synced if resource.kind in kinds):
            labels = kube.mapping_at(
                next(iter(kube.pod_templates(survey.body(resource))), {}), "metadata", "labels"
            )
            for key, value in labels.items():
                self._by_label[survey.namespace_of(resource), key, str(value)].append(
                    (resource, labels)
                )

    def behind(self, service: Resource) -> list[Resource]:
        selector = kube.mapping_at(self._survey.body(service), "spec", "selector")
        home = self._survey.namespace_of(service)
        lists = [self._by_label.get((home, key, str(value)), []) for key, value in selector.items()]
        candidates = min(lists, key=len, default=[])
        return [candidate for candidate, labels in candidates if selector.items() <= labels.items()]


def awaited_jobs(workload: JsonObject) -> Iterator[str]:
    for container in kube.containers(workload):
        yield from _AWAITED_JOB.findall(_command_line(container))


def called_services(
    workload: JsonObject, mounted: Iterable[JsonObject], services: Collection[str], home: str | None
) -> Iterator[tuple[str, str | None]]:
    """Yield each of the `services` in the namespace `home` that a workload calls, with any port.

    It may name them in its commands and variables, or in the `mounted` ConfigMaps and Secrets.
    """
    containers = list(kube.containers(workload))
    texts = [text for holder in (*containers, *mounted) for text in texts_of(holder)]
    texts += [Text((), "command", _command_line(container)) for container in containers]
    by_variable = {variable_prefix(name): name for name in services}
    for text in texts:
        for host in hosts_in(text, services):
            local = (address for address in host.addresses() if _is_in(home, address))
            if (address := next(local, None)) and host.is_certain():
                yield address.service, host.port
        for found in service_variables(text.value):
            if found["service"] in by_variable:
                yield by_variable[found["service"]], None


def _command_line(container: JsonObject) -> str:
    words = kube.strings_in([container.get("command"), container.get("args")])
    return " ".join(word for _, word in words)


def _is_in(home: str | None, address: Address) -> bool:
    """Say whether an address is in the namespace `home`. If that is None, any in .svc may be."""
    is_own = address.namespace in ("", home) or "$" in address.namespace
    return is_own or (home is None and bool(address.domain))


def words_of(workload: JsonObject, config_maps: Iterable[JsonObject]) -> set[str]:
    """Return the words in a workload's commands, variables and scripts that could be names."""
    parts = [
        [container.get("command"), container.get("args")] for container in kube.containers(workload)
    ]
    parts += [
        [value for _, value in kube.values_at(container, ("env", "*", "value"))]
        for container in kube.containers(workload)
    ]
    parts += [[config_map.get("data")] for config_map in config_maps]
    return {word for _, text in kube.strings_in(parts) for word in _WORD.findall(text)}
