"""The references in Kubernetes' own kinds, and in a pod spec wherever it stands."""

from manifest_fixups.kube._pods import CONTAINER_LISTS
from manifest_fixups.kube._references.links import Link, below, secrets, selects


def _service(path: str) -> Link:
    return Link(f"{path}/name", "Service", namespace=True, needs_namespace=True)


RBAC, ADMISSION = "rbac.authorization.k8s.io", "admissionregistration.k8s.io"
_STORAGE_CLASS = "StorageClass.storage.k8s.io"

CONTAINER = (
    Link("envFrom/*/configMapRef/name", "ConfigMap", mounted=True),
    Link("envFrom/*/secretRef/name", "Secret", mounted=True),
    Link("env/*/valueFrom/configMapKeyRef/name", "ConfigMap", mounted=True),
    Link("env/*/valueFrom/secretKeyRef/name", "Secret", mounted=True),
)
CLAIM = (
    Link("storageClassName", _STORAGE_CLASS),
    Link("volumeAttributesClassName", "VolumeAttributesClass.storage.k8s.io"),
    Link("volumeName", "PersistentVolume"),
    Link("dataSource/name", "", typed=True),
    Link("dataSourceRef/name", "", typed=True, namespace=True),
    Link("selector", "PersistentVolume", by_labels=True),
)
_VOLUME_PLUGINS = ("cephfs", "cinder", "flexVolume", "iscsi", "rbd", "scaleIO", "storageos")
VOLUME = (
    Link("configMap/name", "ConfigMap", mounted=True),
    Link("secret/secretName", "Secret", mounted=True),
    Link("projected/sources/*/configMap/name", "ConfigMap", mounted=True),
    Link("projected/sources/*/secret/name", "Secret", mounted=True),
    Link("persistentVolumeClaim/claimName", "PersistentVolumeClaim"),
    Link("azureFile/secretName", "Secret"),
    *secrets("csi/nodePublishSecretRef", *(f"{name}/secretRef" for name in _VOLUME_PLUGINS)),
    *below("ephemeral/volumeClaimTemplate/spec", *CLAIM),
)
_AFFINITY_TERM = (
    Link("namespaces/*", "Namespace", optional=True),
    Link("namespaceSelector", "Namespace", by_labels=True),
)

# These paths start at a pod spec, in whatever object it stands.
POD_LINKS = (
    Link("serviceAccountName", "ServiceAccount"),
    Link("serviceAccount", "ServiceAccount"),
    Link("imagePullSecrets/*/name", "Secret", optional=True),
    Link("priorityClassName", "PriorityClass.scheduling.k8s.io"),
    Link("runtimeClassName", "RuntimeClass.node.k8s.io"),
    Link("subdomain", "Service", optional=True),
    Link("resourceClaims/*/resourceClaimName", "ResourceClaim.resource.k8s.io"),
    Link("resourceClaims/*/resourceClaimTemplateName", "ResourceClaimTemplate.resource.k8s.io"),
    *below("volumes/*", *VOLUME),
    *(link for field in CONTAINER_LISTS for link in below(f"{field}/*", *CONTAINER)),
    *(
        link
        for affinity in ("podAffinity", "podAntiAffinity")
        for term in (
            "requiredDuringSchedulingIgnoredDuringExecution/*",
            "preferredDuringSchedulingIgnoredDuringExecution/*/podAffinityTerm",
        )
        for link in below(f"affinity/{affinity}/{term}", *_AFFINITY_TERM)
    ),
)

_ACCOUNT_AS_USER = Link(
    "subjects/*/name", "ServiceAccount", spelling="system:serviceaccount:{namespace}:{name}"
)
_BINDING = (
    Link("roleRef/name", f"ClusterRole.{RBAC}", typed=True),
    _ACCOUNT_AS_USER,
    Link("subjects/*/name", "Namespace", spelling="system:serviceaccounts:{name}", optional=True),
)
_SUBJECT = Link("subjects/*/name", "", typed=True, namespace=True)
# A rule's kind follows from its `resources`, so `references` reads this link in a special way.
RESOURCE_NAMES = Link("rules/*/resourceNames/*", "", optional=True)
_WEBHOOKS = (
    _service("webhooks/*/clientConfig/service"),
    Link("webhooks/*/namespaceSelector", "Namespace", by_labels=True),
)
_BACKEND = (
    Link("service/name", "Service"),
    Link("serviceName", "Service"),
    Link("resource/name", "", typed=True),
)
_INGRESS = (
    Link("spec/ingressClassName", "IngressClass.networking.k8s.io"),
    Link("metadata/annotations/kubernetes.io~1ingress.class", "IngressClass.networking.k8s.io"),
    Link("spec/tls/*/secretName", "Secret"),
    *below("spec/defaultBackend", *_BACKEND),
    *below("spec/backend", *_BACKEND),
    *below("spec/rules/*/http/paths/*/backend", *_BACKEND),
)
_CSI_SECRETS = ("controllerExpand", "controllerPublish", "nodeExpand", "nodePublish", "nodeStage")
_CSI_SECRET_PARAMETERS = (
    *("provisioner", "controller-expand", "controller-publish"),
    *("node-expand", "node-publish", "node-stage"),
)
SCALED = Link("spec/scaleTargetRef/name", "Deployment.apps", typed=True)

BUILT_IN_LINKS: dict[str, tuple[Link, ...]] = {
    "Service": selects(selector="Pod"),
    "Endpoints": (Link("metadata/name", "Service", optional=True),),
    "ServiceAccount": (
        Link("secrets/*/name", "Secret", namespace=True, optional=True),
        Link("imagePullSecrets/*/name", "Secret", optional=True),
    ),
    "PersistentVolumeClaim": below("spec", *CLAIM),
    "PersistentVolume": (
        Link("spec/claimRef/name", "PersistentVolumeClaim", namespace=True, optional=True),
        Link("spec/storageClassName", _STORAGE_CLASS, optional=True),
        *(Link(f"spec/csi/{use}SecretRef/name", "Secret", True) for use in _CSI_SECRETS),
        *(Link(f"spec/{name}/secretRef/name", "Secret", True) for name in _VOLUME_PLUGINS),
    ),
    "StatefulSet.apps": (
        Link("spec/serviceName", "Service", optional=True),
        *below("spec/volumeClaimTemplates/*/spec", *CLAIM),
    ),
    "HorizontalPodAutoscaler.autoscaling": (
        SCALED,
        Link("spec/metrics/*/object/describedObject/name", "", typed=True),
    ),
    "PodDisruptionBudget.policy": selects(selector="Pod"),
    "Ingress.networking.k8s.io": _INGRESS,
    "Ingress.extensions": _INGRESS,
    "IngressClass.networking.k8s.io": (Link("spec/parameters/name", "", True, typed=True),),
    "EndpointSlice.discovery.k8s.io": (
        Link("metadata/labels/kubernetes.io~1service-name", "Service", optional=True),
    ),
    "NetworkPolicy.networking.k8s.io": (
        *selects(podSelector="Pod"),
        Link("spec/ingress/*/from/*/namespaceSelector", "Namespace", by_labels=True),
        Link("spec/egress/*/to/*/namespaceSelector", "Namespace", by_labels=True),
    ),
    f"RoleBinding.{RBAC}": (*_BINDING, _SUBJECT),
    f"ClusterRoleBinding.{RBAC}": (*_BINDING, _SUBJECT._replace(needs_namespace=True)),
    f"Role.{RBAC}": (RESOURCE_NAMES,),
    f"ClusterRole.{RBAC}": (
        RESOURCE_NAMES,
        Link("aggregationRule/clusterRoleSelectors/*", f"ClusterRole.{RBAC}", by_labels=True),
    ),
    f"MutatingWebhookConfiguration.{ADMISSION}": _WEBHOOKS,
    f"ValidatingWebhookConfiguration.{ADMISSION}": _WEBHOOKS,
    **{
        f"{verb}AdmissionPolicyBinding.{ADMISSION}": (
            Link("spec/policyName", f"{verb}AdmissionPolicy.{ADMISSION}"),
            Link("spec/paramRef/namespace", "Namespace", optional=True),
            Link("spec/matchResources/namespaceSelector", "Namespace", by_labels=True),
        )
        for verb in ("Mutating", "Validating")
    },
    **{
        f"{verb}AdmissionPolicy.{ADMISSION}": (
            Link("spec/matchConstraints/namespaceSelector", "Namespace", by_labels=True),
        )
        for verb in ("Mutating", "Validating")
    },
    _STORAGE_CLASS: tuple(
        Link(f"parameters/csi.storage.k8s.io~1{use}-secret-namespace", "Namespace", optional=True)
        for use in _CSI_SECRET_PARAMETERS
    ),
    "APIService.apiregistration.k8s.io": (_service("spec/service"),),
    "CustomResourceDefinition.apiextensions.k8s.io": (
        _service("spec/conversion/webhook/clientConfig/service"),
        _service("spec/conversion/webhookClientConfig/service"),
    ),
    "FlowSchema.flowcontrol.apiserver.k8s.io": (
        Link(
            "spec/priorityLevelConfiguration/name",
            "PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io",
            optional=True,
        ),
        Link("spec/rules/*/subjects/*/serviceAccount/name", "ServiceAccount", True, optional=True),
    ),
}

# The kinds that a role's rule may name single objects of, by their plural.
NAMED_IN_RULES = {
    "configmaps": "ConfigMap",
    "secrets": "Secret",
    "services": "Service",
    "serviceaccounts": "ServiceAccount",
    "namespaces": "Namespace",
    "persistentvolumeclaims": "PersistentVolumeClaim",
    "deployments": "Deployment.apps",
    "statefulsets": "StatefulSet.apps",
    "daemonsets": "DaemonSet.apps",
    "jobs": "Job.batch",
    "cronjobs": "CronJob.batch",
    "roles": f"Role.{RBAC}",
    "clusterroles": f"ClusterRole.{RBAC}",
    "mutatingwebhookconfigurations": f"MutatingWebhookConfiguration.{ADMISSION}",
    "validatingwebhookconfigurations": f"ValidatingWebhookConfiguration.{ADMISSION}",
}
