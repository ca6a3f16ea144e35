"""The references in Kubernetes' own kinds, and in a pod spec wherever it stands."""

from manifest_fixups.kube._pods.finding import CONTAINER_LISTS
from manifest_fixups.kube._references.finders import (
    ADMISSION,
    RBAC,
    Finder,
    Name,
    NameInRule,
    Ref,
    Selects,
    below,
    selects,
)


def _service(path: str) -> Finder:
    return Ref(f"{path}", "Service", namespace="required")


_STORAGE_CLASS = "StorageClass.storage.k8s.io"

CONTAINER = (
    Name("envFrom/*/configMapRef/name", "ConfigMap", "mounted"),
    Name("envFrom/*/secretRef/name", "Secret", "mounted"),
    Name("env/*/valueFrom/configMapKeyRef/name", "ConfigMap", "mounted"),
    Name("env/*/valueFrom/secretKeyRef/name", "Secret", "mounted"),
)
CLAIM = (
    Name("storageClassName", _STORAGE_CLASS),
    Name("volumeAttributesClassName", "VolumeAttributesClass.storage.k8s.io"),
    Name("volumeName", "PersistentVolume"),
    Ref("dataSource"),
    Ref("dataSourceRef", namespace="allowed"),
    Selects("selector", "PersistentVolume"),
)
_VOLUME_PLUGINS = ("cephfs", "cinder", "flexVolume", "iscsi", "rbd", "scaleIO", "storageos")
VOLUME = (
    Name("configMap/name", "ConfigMap", "mounted"),
    Name("secret/secretName", "Secret", "mounted"),
    Name("projected/sources/*/configMap/name", "ConfigMap", "mounted"),
    Name("projected/sources/*/secret/name", "Secret", "mounted"),
    Name("persistentVolumeClaim/claimName", "PersistentVolumeClaim"),
    Name("azureFile/secretName", "Secret"),
    Ref("csi/nodePublishSecretRef", "Secret"),
    *(Ref(f"{name}/secretRef", "Secret") for name in _VOLUME_PLUGINS),
    *below("ephemeral/volumeClaimTemplate/spec", *CLAIM),
)
_AFFINITY_TERM = (
    Name("namespaces/*", "Namespace", "optional"),
    Selects("namespaceSelector", "Namespace"),
)

# These paths start at a pod spec, in whatever object it stands.
IN_A_POD = (
    Name("serviceAccountName", "ServiceAccount"),
    Name("serviceAccount", "ServiceAccount"),
    Name("imagePullSecrets/*/name", "Secret", "optional"),
    Name("priorityClassName", "PriorityClass.scheduling.k8s.io"),
    Name("runtimeClassName", "RuntimeClass.node.k8s.io"),
    Name("subdomain", "Service", "optional"),
    Name("resourceClaims/*/resourceClaimName", "ResourceClaim.resource.k8s.io"),
    Name("resourceClaims/*/resourceClaimTemplateName", "ResourceClaimTemplate.resource.k8s.io"),
    *below("volumes/*", *VOLUME),
    *(finder for field in CONTAINER_LISTS for finder in below(f"{field}/*", *CONTAINER)),
    *(
        finder
        for affinity in ("podAffinity", "podAntiAffinity")
        for term in (
            "requiredDuringSchedulingIgnoredDuringExecution/*",
            "preferredDuringSchedulingIgnoredDuringExecution/*/podAffinityTerm",
        )
        for finder in below(f"affinity/{affinity}/{term}", *_AFFINITY_TERM)
    ),
)

_ACCOUNT_AS_USER = Name(
    "subjects/*/name", "ServiceAccount", spelling="system:serviceaccount:{namespace}:{name}"
)
_BINDING = (
    Ref("roleRef", f"ClusterRole.{RBAC}"),
    _ACCOUNT_AS_USER,
    Name("subjects/*/name", "Namespace", "optional", spelling="system:serviceaccounts:{name}"),
)
_SUBJECT = Ref("subjects/*", namespace="allowed")
_RESOURCE_NAMES = NameInRule("rules/*/resourceNames/*")
_WEBHOOKS = (
    _service("webhooks/*/clientConfig/service"),
    Selects("webhooks/*/namespaceSelector", "Namespace"),
)
_BACKEND = (
    Name("service/name", "Service"),
    Name("serviceName", "Service"),
    Ref("resource"),
)
_INGRESS = (
    Name("spec/ingressClassName", "IngressClass.networking.k8s.io"),
    Name("metadata/annotations/kubernetes.io~1ingress.class", "IngressClass.networking.k8s.io"),
    Name("spec/tls/*/secretName", "Secret"),
    *below("spec/defaultBackend", *_BACKEND),
    *below("spec/backend", *_BACKEND),
    *below("spec/rules/*/http/paths/*/backend", *_BACKEND),
)
_CSI_SECRETS = ("controllerExpand", "controllerPublish", "nodeExpand", "nodePublish", "nodeStage")
_CSI_SECRET_PARAMETERS = (
    *("provisioner", "controller-expand", "controller-publish"),
    *("node-expand", "node-publish", "node-stage"),
)
SCALED = Ref("spec/scaleTargetRef", "Deployment.apps")

BUILT_IN_KINDS: dict[str, tuple[Finder, ...]] = {
    "Service": selects(selector="Pod"),
    "Endpoints": (Name("metadata/name", "Service", "optional"),),
    "ServiceAccount": (
        Ref("secrets/*", "Secret", "optional", namespace="allowed"),
        Name("imagePullSecrets/*/name", "Secret", "optional"),
    ),
    "PersistentVolumeClaim": below("spec", *CLAIM),
    "PersistentVolume": (
        Ref("spec/claimRef", "PersistentVolumeClaim", "optional", namespace="allowed"),
        Name("spec/storageClassName", _STORAGE_CLASS, "optional"),
        *(Ref(f"spec/csi/{use}SecretRef", "Secret", namespace="allowed") for use in _CSI_SECRETS),
        *(Ref(f"spec/{name}/secretRef", "Secret", namespace="allowed") for name in _VOLUME_PLUGINS),
    ),
    "StatefulSet.apps": (
        Name("spec/serviceName", "Service", "optional"),
        *below("spec/volumeClaimTemplates/*/spec", *CLAIM),
    ),
    "HorizontalPodAutoscaler.autoscaling": (
        SCALED,
        Ref("spec/metrics/*/object/describedObject"),
    ),
    "PodDisruptionBudget.policy": selects(selector="Pod"),
    "Ingress.networking.k8s.io": _INGRESS,
    "Ingress.extensions": _INGRESS,
    "IngressClass.networking.k8s.io": (Ref("spec/parameters", namespace="allowed"),),
    "EndpointSlice.discovery.k8s.io": (
        Name("metadata/labels/kubernetes.io~1service-name", "Service", "optional"),
    ),
    "NetworkPolicy.networking.k8s.io": (
        *selects(podSelector="Pod"),
        Selects("spec/ingress/*/from/*/namespaceSelector", "Namespace"),
        Selects("spec/egress/*/to/*/namespaceSelector", "Namespace"),
    ),
    f"RoleBinding.{RBAC}": (*_BINDING, _SUBJECT),
    f"ClusterRoleBinding.{RBAC}": (*_BINDING, _SUBJECT._replace(namespace="required")),
    f"Role.{RBAC}": (_RESOURCE_NAMES,),
    f"ClusterRole.{RBAC}": (
        _RESOURCE_NAMES,
        Selects("aggregationRule/clusterRoleSelectors/*", f"ClusterRole.{RBAC}"),
    ),
    f"MutatingWebhookConfiguration.{ADMISSION}": _WEBHOOKS,
    f"ValidatingWebhookConfiguration.{ADMISSION}": _WEBHOOKS,
    **{
        f"{verb}AdmissionPolicyBinding.{ADMISSION}": (
            Name("spec/policyName", f"{verb}AdmissionPolicy.{ADMISSION}"),
            Name("spec/paramRef/namespace", "Namespace", "optional"),
            Selects("spec/matchResources/namespaceSelector", "Namespace"),
        )
        for verb in ("Mutating", "Validating")
    },
    **{
        f"{verb}AdmissionPolicy.{ADMISSION}": (
            Selects("spec/matchConstraints/namespaceSelector", "Namespace"),
        )
        for verb in ("Mutating", "Validating")
    },
    _STORAGE_CLASS: tuple(
        Name(f"parameters/csi.storage.k8s.io~1{use}-secret-namespace", "Namespace", "optional")
        for use in _CSI_SECRET_PARAMETERS
    ),
    "APIService.apiregistration.k8s.io": (_service("spec/service"),),
    "CustomResourceDefinition.apiextensions.k8s.io": (
        _service("spec/conversion/webhook/clientConfig/service"),
        _service("spec/conversion/webhookClientConfig/service"),
    ),
    "FlowSchema.flowcontrol.apiserver.k8s.io": (
        Name(
            "spec/priorityLevelConfiguration/name",
            "PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io",
            "optional",
        ),
        Ref(
            "spec/rules/*/subjects/*/serviceAccount",
            "ServiceAccount",
            "optional",
            namespace="allowed",
        ),
    ),
}
