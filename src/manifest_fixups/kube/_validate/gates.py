"""Fields that the table's release drops without a word, unless a feature gate is turned on."""

from collections.abc import Iterator

from manifest_fixups._data import JsonObject, values_at
from manifest_fixups.kube._api.kinds import group_kind
from manifest_fixups.kube._pods.finding import is_workload, pod_spec_paths
from manifest_fixups.kube._validate.field import Problem

_IN_KINDS = {
    "StatefulSet": {
        "spec/updateStrategy/rollingUpdate/maxUnavailable": "MaxUnavailableStatefulSet"
    },
    "HorizontalPodAutoscaler": {
        f"spec/behavior/{way}/tolerance": "HPAConfigurableTolerance"
        for way in ("scaleUp", "scaleDown")
    },
}
_IN_PODS = {
    "hostnameOverride": "HostnameOverride",
    "containers/*/lifecycle/stopSignal": "ContainerStopSignals",
    "containers/*/restartPolicyRules": "ContainerRestartRules",
}


def dropped_fields(body: JsonObject) -> Iterator[Problem]:
    places = list(_IN_KINDS.get(body["kind"], {}).items())
    if is_workload(group_kind(body)):
        for pod in pod_spec_paths(body):
            places += [("/".join((*map(str, pod), path)), gate) for path, gate in _IN_PODS.items()]
    for place, gate in places:
        for path, value in values_at(body, place.split("/")):
            if value is not None:
                yield Problem(path, f"is dropped unless the feature gate {gate} is on", "dropped")
