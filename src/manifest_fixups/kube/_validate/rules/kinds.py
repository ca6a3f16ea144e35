"""The rules of each kind, by its name and group."""

from collections.abc import Callable

from manifest_fixups.kube._validate.field import Field
from manifest_fixups.kube._validate.rules import (
    access,
    admission,
    data,
    definitions,
    limits,
    namespaces,
    networking,
    services,
    volumes,
    workloads,
)

_RBAC, _ADMISSION = "rbac.authorization.k8s.io", "admissionregistration.k8s.io"
RULES: dict[str, Callable[[Field], None]] = {
    "Pod": workloads.pod,
    "PodTemplate": workloads.pod_template,
    "ReplicationController": workloads.replica_set,
    "ReplicaSet.apps": workloads.replica_set,
    "Deployment.apps": workloads.deployment,
    "DaemonSet.apps": workloads.daemon_set,
    "StatefulSet.apps": workloads.stateful_set,
    "Job.batch": workloads.job,
    "CronJob.batch": workloads.cron_job,
    "Namespace": namespaces.namespace,
    "ConfigMap": data.config_map,
    "Secret": data.secret,
    "Service": services.service,
    "Endpoints": services.endpoints,
    "EndpointSlice.discovery.k8s.io": services.endpoint_slice,
    "Ingress.networking.k8s.io": networking.ingress,
    "IngressClass.networking.k8s.io": networking.ingress_class,
    "NetworkPolicy.networking.k8s.io": networking.network_policy,
    "PersistentVolumeClaim": volumes.persistent_volume_claim,
    "PersistentVolume": volumes.persistent_volume,
    "StorageClass.storage.k8s.io": volumes.storage_class,
    "CSIDriver.storage.k8s.io": volumes.csi_driver,
    f"Role.{_RBAC}": access.role,
    f"ClusterRole.{_RBAC}": access.role,
    f"RoleBinding.{_RBAC}": access.binding,
    f"ClusterRoleBinding.{_RBAC}": access.binding,
    "PodDisruptionBudget.policy": limits.disruption_budget,
    "HorizontalPodAutoscaler.autoscaling": limits.autoscaler,
    "ResourceQuota": limits.quota,
    "LimitRange": limits.limit_range,
    "PriorityClass.scheduling.k8s.io": limits.priority_class,
    "RuntimeClass.node.k8s.io": limits.runtime_class,
    f"MutatingWebhookConfiguration.{_ADMISSION}": admission.webhooks,
    f"ValidatingWebhookConfiguration.{_ADMISSION}": admission.webhooks,
    f"ValidatingAdmissionPolicy.{_ADMISSION}": admission.policy,
    f"ValidatingAdmissionPolicyBinding.{_ADMISSION}": admission.policy_binding,
    "APIService.apiregistration.k8s.io": definitions.api_service,
    "CustomResourceDefinition.apiextensions.k8s.io": definitions.crd,
}
