"""Puts objects in an order in which they can be applied."""

from __future__ import annotations

from manifest_fixups._kube import known
from manifest_fixups._kube.scope_tables import is_built_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from manifest_fixups._model.manifest import Manifest
    from manifest_fixups._model.resource import Resource

_DEFINITIONS = {known.NAMESPACE: -2, known.CRD: -1}
_HELM_ORDER = (
    *("PriorityClass", "NetworkPolicy", "ResourceQuota", "LimitRange", "PodSecurityPolicy"),
    *("PodDisruptionBudget", "ServiceAccount", "Secret", "ConfigMap", "StorageClass"),
    *("PersistentVolume", "PersistentVolumeClaim", "ClusterRole", "ClusterRoleBinding", "Role"),
    *("RoleBinding", "Service", "DaemonSet", "Pod", "ReplicationController", "ReplicaSet"),
    *("Deployment", "HorizontalPodAutoscaler", "StatefulSet", "Job", "CronJob", "IngressClass"),
    *("Ingress", "APIService"),
)


class DefinitionsFirst:
    """Namespaces, then CRDs, then the rest as it came."""

    def __call__(self, manifest: Manifest) -> None:
        manifest.sort(lambda resource: _DEFINITIONS.get(resource.group_kind, 0))


class InstallOrder:
    """Namespaces, CRDs, Helm's order of kinds, other built-in kinds, custom resources, webhooks."""

    def __call__(self, manifest: Manifest) -> None:
        manifest.sort(_install_rank)


def _install_rank(resource: Resource) -> int:
    kind, after_helm = resource.group_kind, len(_HELM_ORDER)
    if kind in _DEFINITIONS:
        return _DEFINITIONS[kind]
    if kind in known.WEBHOOK_CONFIGURATIONS:  # ahead of its Service, it fails what it matches
        return after_helm + 2 + known.WEBHOOK_CONFIGURATIONS.index(kind)
    if not is_built_in(*kind):
        return after_helm + 1
    return _HELM_ORDER.index(resource.kind) if resource.kind in _HELM_ORDER else after_helm
