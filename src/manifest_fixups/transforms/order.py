"""Puts objects in an order in which they can be applied."""

from manifest_fixups import kube
from manifest_fixups._model import Manifest, Resource

_DEFINITIONS = {kube.NAMESPACE: -2, kube.CRD: -1}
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
    # Until its Service is up, a webhook makes the server refuse every object that it guards.
    if kind in kube.WEBHOOK_CONFIGURATIONS:
        return after_helm + 2 + kube.WEBHOOK_CONFIGURATIONS.index(kind)
    if not kube.is_built_in(*kind):
        return after_helm + 1
    return _HELM_ORDER.index(resource.kind) if resource.kind in _HELM_ORDER else after_helm
