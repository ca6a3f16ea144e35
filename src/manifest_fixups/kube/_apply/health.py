"""The kinds whose health Argo CD judges. Any other object is done as soon as it is applied."""

from manifest_fixups.kube._api.kinds import Kind, is_built_in
from manifest_fixups.kube._apply.health_scripts import KINDS_WITH_SCRIPTS

_BUILT_IN = frozenset(
    (
        *("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "Pod", "Service"),
        *("PersistentVolumeClaim", "Ingress", "APIService", "HorizontalPodAutoscaler"),
    )
)
# One script serves every kind in the groups that end like this.
_GROUPS_WITH_ONE_SCRIPT = (".crossplane.io", ".upbound.io", ".cnrm.cloud.google.com")


def has_health(kind: Kind) -> bool:
    """Say whether Argo CD judges the health of this kind, or of another kind of that name."""
    group, name = kind
    if is_built_in(group, name):
        return name in _BUILT_IN
    is_scripted = name in KINDS_WITH_SCRIPTS or group.endswith(_GROUPS_WITH_ONE_SCRIPT)
    return is_scripted or name == "Workflow"
