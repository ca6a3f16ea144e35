"""The workloads that answer for a Service."""

from collections import defaultdict

from manifest_fixups import kube
from manifest_fixups._model import Resource
from manifest_fixups.analysis._survey import Survey

_SERVING_KINDS = ("Deployment", "StatefulSet", "DaemonSet", "Rollout")


class Backends:
    """Workloads by their pods' labels, so that the cost is not that of Services times objects."""

    def __init__(
        self, survey: Survey, synced: list[Resource], kinds: tuple[str, ...] = _SERVING_KINDS
    ) -> None:
        self._survey = survey
        self._by_label: dict[object, list[tuple[Resource, dict[str, str]]]] = defaultdict(list)
        for each in (each for each in synced if each.kind in kinds):
            labels = kube.mapping_at(
                next(iter(kube.pod_templates(survey.body(each))), {}), "metadata", "labels"
            )
            for key, value in labels.items():
                self._by_label[survey.namespace_of(each), key, str(value)].append((each, labels))

    def behind(self, service: Resource) -> list[Resource]:
        selector = kube.mapping_at(self._survey.body(service), "spec", "selector")
        home = self._survey.namespace_of(service)
        lists = [self._by_label.get((home, key, str(value)), []) for key, value in selector.items()]
        candidates = min(lists, key=len, default=[])
        return [each for each, labels in candidates if selector.items() <= labels.items()]
