"""Which field of which kind points at which other object, by its name or by its labels."""

from typing import NamedTuple

from manifest_fixups.kube._pods import CONTAINER_LISTS


class Link(NamedTuple):
    """One field. In its path, "*" is every item of a list, and "~1" is a slash in a key."""

    path: str
    kind: str  # This is "Kind.group", or empty where only the reference itself says.
    namespace: bool = False  # A key `namespace` beside the name may say where the object is.
    needs_namespace: bool = False  # The API server refuses the reference without that key.
    typed: bool = False  # Keys beside the name may give another kind and group.
    spelling: str = "{name}"
    optional: bool = False
    mounted: bool = False
    makes: bool = False
    by_labels: bool = False


def _below(prefix: str, *links: Link) -> tuple[Link, ...]:
    return tuple(link._replace(path=f"{prefix}/{link.path}") for link in links)


def _secrets(*paths: str) -> tuple[Link, ...]:
    """Each path leads to a mapping whose `name` is a Secret's."""
    return tuple(Link(f"{path}/name", "Secret") for path in paths)


def _selects(**kinds: str) -> tuple[Link, ...]:
    return tuple(Link(f"spec/{field}", kind, by_labels=True) for field, kind in kinds.items())


def _service(path: str) -> Link:
    return Link(f"{path}/name", "Service", namespace=True, needs_namespace=True)


_RBAC, _ADMISSION = "rbac.authorization.k8s.io", "admissionregistration.k8s.io"
_GATEWAY, _CERTS = "gateway.networking.k8s.io", "cert-manager.io"
_MONITORING, _VICTORIA = "monitoring.coreos.com", "operator.victoriametrics.com"
_ANALYSIS = "AnalysisTemplate.argoproj.io"
_STORAGE_CLASS = "StorageClass.storage.k8s.io"

_CONTAINER = (
    Link("envFrom/*/configMapRef/name", "ConfigMap", mounted=True),
    Link("envFrom/*/secretRef/name", "Secret", mounted=True),
    Link("env/*/valueFrom/configMapKeyRef/name", "ConfigMap", mounted=True),
    Link("env/*/valueFrom/secretKeyRef/name", "Secret", mounted=True),
)
_CLAIM = (
    Link("storageClassName", _STORAGE_CLASS),
    Link("volumeAttributesClassName", "VolumeAttributesClass.storage.k8s.io"),
    Link("volumeName", "PersistentVolume"),
    Link("dataSource/name", "", typed=True),
    Link("dataSourceRef/name", "", typed=True, namespace=True),
    Link("selector", "PersistentVolume", by_labels=True),
)
_VOLUME_PLUGINS = ("cephfs", "cinder", "flexVolume", "iscsi", "rbd", "scaleIO", "storageos")
_VOLUME = (
    Link("configMap/name", "ConfigMap", mounted=True),
    Link("secret/secretName", "Secret", mounted=True),
    Link("projected/sources/*/configMap/name", "ConfigMap", mounted=True),
    Link("projected/sources/*/secret/name", "Secret", mounted=True),
    Link("persistentVolumeClaim/claimName", "PersistentVolumeClaim"),
    Link("azureFile/secretName", "Secret"),
    *_secrets("csi/nodePublishSecretRef", *(f"{name}/secretRef" for name in _VOLUME_PLUGINS)),
    *_below("ephemeral/volumeClaimTemplate/spec", *_CLAIM),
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
    *_below("volumes/*", *_VOLUME),
    *(link for field in CONTAINER_LISTS for link in _below(f"{field}/*", *_CONTAINER)),
    *(
        link
        for affinity in ("podAffinity", "podAntiAffinity")
        for term in (
            "requiredDuringSchedulingIgnoredDuringExecution/*",
            "preferredDuringSchedulingIgnoredDuringExecution/*/podAffinityTerm",
        )
        for link in _below(f"affinity/{affinity}/{term}", *_AFFINITY_TERM)
    ),
)

_QUALIFIED = "{namespace}/{name}"
# Any object may have these annotations.
ANNOTATION_LINKS = _below(
    "metadata/annotations",
    Link(f"{_CERTS}~1inject-ca-from", f"Certificate.{_CERTS}", spelling=_QUALIFIED),
    Link(f"{_CERTS}~1inject-ca-from-secret", "Secret", spelling=_QUALIFIED),
    Link(f"{_CERTS}~1issuer", f"Issuer.{_CERTS}", optional=True),
    Link(f"{_CERTS}~1cluster-issuer", f"ClusterIssuer.{_CERTS}"),
    Link("kubernetes.io~1service-account.name", "ServiceAccount"),
    Link("service.beta.openshift.io~1serving-cert-secret-name", "Secret", makes=True),
    *(
        Link(f"nginx.ingress.kubernetes.io~1{key}", "Secret", spelling=spelling)
        for key in ("auth-secret", "auth-tls-secret", "proxy-ssl-secret")
        for spelling in (_QUALIFIED, "{name}")
    ),
)

_ACCOUNT_AS_USER = Link(
    "subjects/*/name", "ServiceAccount", spelling="system:serviceaccount:{namespace}:{name}"
)
_BINDING = (
    Link("roleRef/name", f"ClusterRole.{_RBAC}", typed=True),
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
    *_below("spec/defaultBackend", *_BACKEND),
    *_below("spec/backend", *_BACKEND),
    *_below("spec/rules/*/http/paths/*/backend", *_BACKEND),
)
_CSI_SECRETS = ("controllerExpand", "controllerPublish", "nodeExpand", "nodePublish", "nodeStage")
_CSI_SECRET_PARAMETERS = (
    *("provisioner", "controller-expand", "controller-publish"),
    *("node-expand", "node-publish", "node-stage"),
)

_GATEWAY_BACKEND = Link("name", "Service", typed=True, namespace=True)
_ROUTE_FILTERS = (
    *_below("filters/*/requestMirror/backendRef", _GATEWAY_BACKEND),
    Link("filters/*/extensionRef/name", "", typed=True),
)
# A Gateway usually belongs to the cluster's operators, and not to the app that uses it.
_PARENT = Link("parentRefs/*/name", f"Gateway.{_GATEWAY}", True, typed=True, optional=True)
_ROUTE = (
    *_below("spec", _PARENT),
    *_below("spec/rules/*/backendRefs/*", _GATEWAY_BACKEND, *_ROUTE_FILTERS),
    *_below("spec/rules/*", *_ROUTE_FILTERS),
)
_LISTENERS = _below(
    "spec/listeners/*",
    Link("tls/certificateRefs/*/name", "Secret", typed=True, namespace=True),
    Link("allowedRoutes/namespaces/selector", "Namespace", by_labels=True),
)

_TLS = (
    *_secrets("tlsConfig/ca/secret", "tlsConfig/cert/secret", "tlsConfig/keySecret"),
    Link("tlsConfig/ca/configMap/name", "ConfigMap"),
    Link("tlsConfig/cert/configMap/name", "ConfigMap"),
)
_SCRAPE = (
    *_TLS,
    *_secrets("basicAuth/username", "basicAuth/password", "bearerTokenSecret"),
    *_secrets("authorization/credentials", "oauth2/clientSecret", "oauth2/clientId/secret"),
    Link("oauth2/clientId/configMap/name", "ConfigMap"),
)
_WATCHED = Link("spec/namespaceSelector/matchNames/*", "Namespace", optional=True)
_SCRAPERS = (
    *_selects(
        serviceMonitorSelector=f"ServiceMonitor.{_MONITORING}",
        serviceMonitorNamespaceSelector="Namespace",
        podMonitorSelector=f"PodMonitor.{_MONITORING}",
        podMonitorNamespaceSelector="Namespace",
        probeSelector=f"Probe.{_MONITORING}",
        probeNamespaceSelector="Namespace",
        scrapeConfigSelector=f"ScrapeConfig.{_MONITORING}",
        scrapeConfigNamespaceSelector="Namespace",
    ),
    *_secrets("spec/additionalScrapeConfigs"),
    *_below("spec/remoteWrite/*", *_SCRAPE),
    *_below("spec/remoteRead/*", *_SCRAPE),
)
_RULES = _selects(ruleSelector=f"PrometheusRule.{_MONITORING}", ruleNamespaceSelector="Namespace")
# The operator builds the pod from these fields, which have the names that they have in a pod.
_OPERATED = (
    *_below("spec", *(link._replace(mounted=False) for link in POD_LINKS)),
    *_below("spec/storage/volumeClaimTemplate/spec", *_CLAIM),
    *_below("spec/web", *_TLS),
    Link("spec/secrets/*", "Secret"),
    Link("spec/configMaps/*", "ConfigMap"),
    Link("spec/serviceName", "Service"),
)
_TRIGGERS = Link(
    "spec/triggers/*/authenticationRef/name", "TriggerAuthentication.keda.sh", typed=True
)
_SCALED = Link("spec/scaleTargetRef/name", "Deployment.apps", typed=True)
_DNS_SOLVER_SECRETS = (
    *("cloudflare/apiTokenSecretRef", "cloudflare/apiKeySecretRef", "digitalocean/tokenSecretRef"),
    *("route53/secretAccessKeySecretRef", "route53/accessKeyIDSecretRef"),
    *("cloudDNS/serviceAccountSecretRef", "azureDNS/clientSecretSecretRef"),
    *("acmeDNS/accountSecretRef", "rfc2136/tsigSecretSecretRef"),
)
_STORE = _below(
    "spec/provider",
    *_below("vault/auth", *_secrets("tokenSecretRef", "appRole/secretRef", "kubernetes/secretRef")),
    *_below("aws/auth/secretRef", *_secrets("accessKeyIDSecretRef", "secretAccessKeySecretRef")),
    *_below("azurekv/authSecretRef", *_secrets("clientId", "clientSecret")),
    *_secrets("gcpsm/auth/secretRef/secretAccessKeySecretRef", "kubernetes/auth/token/bearerToken"),
    *(
        Link(f"{path}/serviceAccountRef/name", "ServiceAccount")
        for path in ("vault/auth/kubernetes", "aws/auth/jwt", "azurekv")
    ),
    Link("gcpsm/auth/workloadIdentity/serviceAccountRef/name", "ServiceAccount"),
    Link("kubernetes/auth/serviceAccount/name", "ServiceAccount"),
)
_STEP = (
    Link("serviceAccountName", "ServiceAccount"),
    *_below("volumes/*", *_VOLUME),
)
# A workflow's pods are made anew for each run, so none of them needs a restart for what it mounts.
_WORKFLOW = tuple(
    link._replace(mounted=False)
    for link in (
        *_STEP,
        Link("imagePullSecrets/*/name", "Secret", optional=True),
        *_below("templates/*", *_STEP),
        *(
            each
            for key in ("container", "script")
            for each in _below(f"templates/*/{key}", *_CONTAINER)
        ),
    )
)

LINKS: dict[str, tuple[Link, ...]] = {
    "Service": _selects(selector="Pod"),
    "Endpoints": (Link("metadata/name", "Service", optional=True),),
    "ServiceAccount": (
        Link("secrets/*/name", "Secret", namespace=True, optional=True),
        Link("imagePullSecrets/*/name", "Secret", optional=True),
    ),
    "PersistentVolumeClaim": _below("spec", *_CLAIM),
    "PersistentVolume": (
        Link("spec/claimRef/name", "PersistentVolumeClaim", namespace=True, optional=True),
        Link("spec/storageClassName", _STORAGE_CLASS, optional=True),
        *(Link(f"spec/csi/{use}SecretRef/name", "Secret", True) for use in _CSI_SECRETS),
        *(Link(f"spec/{name}/secretRef/name", "Secret", True) for name in _VOLUME_PLUGINS),
    ),
    "StatefulSet.apps": (
        Link("spec/serviceName", "Service", optional=True),
        *_below("spec/volumeClaimTemplates/*/spec", *_CLAIM),
    ),
    "HorizontalPodAutoscaler.autoscaling": (
        _SCALED,
        Link("spec/metrics/*/object/describedObject/name", "", typed=True),
    ),
    "VerticalPodAutoscaler.autoscaling.k8s.io": (Link("spec/targetRef/name", "", typed=True),),
    "PodDisruptionBudget.policy": _selects(selector="Pod"),
    "Ingress.networking.k8s.io": _INGRESS,
    "Ingress.extensions": _INGRESS,
    "IngressClass.networking.k8s.io": (Link("spec/parameters/name", "", True, typed=True),),
    "EndpointSlice.discovery.k8s.io": (
        Link("metadata/labels/kubernetes.io~1service-name", "Service", optional=True),
    ),
    "NetworkPolicy.networking.k8s.io": (
        *_selects(podSelector="Pod"),
        Link("spec/ingress/*/from/*/namespaceSelector", "Namespace", by_labels=True),
        Link("spec/egress/*/to/*/namespaceSelector", "Namespace", by_labels=True),
    ),
    f"RoleBinding.{_RBAC}": (*_BINDING, _SUBJECT),
    f"ClusterRoleBinding.{_RBAC}": (*_BINDING, _SUBJECT._replace(needs_namespace=True)),
    f"Role.{_RBAC}": (RESOURCE_NAMES,),
    f"ClusterRole.{_RBAC}": (
        RESOURCE_NAMES,
        Link("aggregationRule/clusterRoleSelectors/*", f"ClusterRole.{_RBAC}", by_labels=True),
    ),
    f"MutatingWebhookConfiguration.{_ADMISSION}": _WEBHOOKS,
    f"ValidatingWebhookConfiguration.{_ADMISSION}": _WEBHOOKS,
    **{
        f"{verb}AdmissionPolicyBinding.{_ADMISSION}": (
            Link("spec/policyName", f"{verb}AdmissionPolicy.{_ADMISSION}"),
            Link("spec/paramRef/namespace", "Namespace", optional=True),
            Link("spec/matchResources/namespaceSelector", "Namespace", by_labels=True),
        )
        for verb in ("Mutating", "Validating")
    },
    **{
        f"{verb}AdmissionPolicy.{_ADMISSION}": (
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
    # Gateway API
    **{f"{protocol}Route.{_GATEWAY}": _ROUTE for protocol in ("HTTP", "GRPC", "TCP", "TLS", "UDP")},
    f"Gateway.{_GATEWAY}": (
        Link("spec/gatewayClassName", f"GatewayClass.{_GATEWAY}"),
        Link("spec/infrastructure/parametersRef/name", "", typed=True),
        Link("spec/tls/backend/clientCertificateRef/name", "Secret", True, typed=True),
        *_LISTENERS,
    ),
    f"ListenerSet.{_GATEWAY}": (_PARENT._replace(path="spec/parentRef/name"), *_LISTENERS),
    f"GatewayClass.{_GATEWAY}": (Link("spec/parametersRef/name", "", True, typed=True),),
    f"ReferenceGrant.{_GATEWAY}": (
        Link("spec/from/*/namespace", "Namespace", optional=True),
        Link("spec/to/*/name", "", typed=True, optional=True),
    ),
    f"BackendTLSPolicy.{_GATEWAY}": (
        Link("spec/targetRefs/*/name", "", typed=True),
        Link("spec/validation/caCertificateRefs/*/name", "", typed=True),
    ),
    # cert-manager. A ClusterIssuer's Secrets are in cert-manager's namespace, which is unknown.
    f"Certificate.{_CERTS}": (
        Link("spec/secretName", "Secret", makes=True),
        Link("spec/issuerRef/name", f"Issuer.{_CERTS}", typed=True),
        *_secrets(
            "spec/keystores/jks/passwordSecretRef", "spec/keystores/pkcs12/passwordSecretRef"
        ),
    ),
    f"Issuer.{_CERTS}": (
        Link("spec/ca/secretName", "Secret"),
        Link("spec/acme/privateKeySecretRef/name", "Secret", makes=True),
        Link("spec/vault/auth/kubernetes/serviceAccountRef/name", "ServiceAccount"),
        *_secrets("spec/acme/externalAccountBinding/keySecretRef", "spec/vault/caBundleSecretRef"),
        *_below(
            "spec/vault/auth",
            *_secrets("tokenSecretRef", "appRole/secretRef", "kubernetes/secretRef"),
        ),
        *_below("spec/acme/solvers/*/http01/gatewayHTTPRoute", _PARENT),
        *_below("spec/acme/solvers/*/dns01", *_secrets(*_DNS_SOLVER_SECRETS)),
    ),
    # The Prometheus operator, and VictoriaMetrics' counterpart
    f"ServiceMonitor.{_MONITORING}": (
        *_selects(selector="Service"),
        _WATCHED,
        *_below("spec/endpoints/*", *_SCRAPE),
    ),
    f"PodMonitor.{_MONITORING}": (
        *_selects(selector="Pod"),
        _WATCHED,
        *_below("spec/podMetricsEndpoints/*", *_SCRAPE),
    ),
    f"Probe.{_MONITORING}": (
        Link("spec/targets/ingress/selector", "Ingress.networking.k8s.io", by_labels=True),
        Link("spec/targets/ingress/namespaceSelector/matchNames/*", "Namespace", optional=True),
        *_below("spec", *_SCRAPE),
    ),
    f"ScrapeConfig.{_MONITORING}": (
        Link("spec/kubernetesSDConfigs/*/namespaces/names/*", "Namespace", optional=True),
        *_below("spec", *_SCRAPE),
    ),
    f"Prometheus.{_MONITORING}": (
        *(*_SCRAPERS, *_RULES, *_OPERATED),
        *_below("spec/alerting/alertmanagers/*", Link("name", "Service", True), *_SCRAPE),
        *_secrets("spec/additionalAlertManagerConfigs", "spec/additionalAlertRelabelConfigs"),
        *_secrets("spec/thanos/objectStorageConfig"),
    ),
    f"PrometheusAgent.{_MONITORING}": (*_SCRAPERS, *_OPERATED),
    f"ThanosRuler.{_MONITORING}": (
        *(*_RULES, *_OPERATED),
        *_secrets("spec/queryConfig", "spec/alertmanagersConfig", "spec/objectStorageConfig"),
    ),
    f"Alertmanager.{_MONITORING}": (
        *_selects(
            alertmanagerConfigSelector=f"AlertmanagerConfig.{_MONITORING}",
            alertmanagerConfigNamespaceSelector="Namespace",
        ),
        *_OPERATED,
        Link("spec/configSecret", "Secret", optional=True),
        Link("spec/alertmanagerConfiguration/name", f"AlertmanagerConfig.{_MONITORING}"),
    ),
    f"AlertmanagerConfig.{_MONITORING}": _below(
        "spec/receivers/*",
        *_secrets("slackConfigs/*/apiURL", "webhookConfigs/*/urlSecret", "discordConfigs/*/apiURL"),
        *_secrets("pagerdutyConfigs/*/routingKey", "pagerdutyConfigs/*/serviceKey"),
        *_secrets("opsgenieConfigs/*/apiKey", "emailConfigs/*/authPassword"),
        *_secrets("telegramConfigs/*/botToken", "msteamsConfigs/*/webhookUrl"),
        *_below("webhookConfigs/*/httpConfig", *_SCRAPE),
    ),
    f"VMServiceScrape.{_VICTORIA}": (*_selects(selector="Service"), _WATCHED),
    f"VMPodScrape.{_VICTORIA}": (*_selects(selector="Pod"), _WATCHED),
    f"VMAgent.{_VICTORIA}": _selects(
        serviceScrapeSelector=f"VMServiceScrape.{_VICTORIA}",
        podScrapeSelector=f"VMPodScrape.{_VICTORIA}",
    ),
    f"VMAlert.{_VICTORIA}": _selects(ruleSelector=f"VMRule.{_VICTORIA}"),
    # KEDA
    "ScaledObject.keda.sh": (_SCALED, _TRIGGERS),
    "ScaledJob.keda.sh": (_TRIGGERS,),
    "TriggerAuthentication.keda.sh": (
        *_secrets("spec/secretTargetRef/*"),
        Link("spec/configMapTargetRef/*/name", "ConfigMap"),
        Link("spec/boundServiceAccountToken/*/serviceAccountName", "ServiceAccount"),
    ),
    # Argo Workflows and Rollouts, and External Secrets
    "Workflow.argoproj.io": _below("spec", *_WORKFLOW),
    "WorkflowTemplate.argoproj.io": _below("spec", *_WORKFLOW),
    "CronWorkflow.argoproj.io": _below("spec/workflowSpec", *_WORKFLOW),
    "SecretStore.external-secrets.io": _STORE,
    "ClusterSecretStore.external-secrets.io": tuple(e._replace(namespace=True) for e in _STORE),
    "Rollout.argoproj.io": (
        Link("spec/workloadRef/name", "Deployment.apps", typed=True),
        *(Link(f"spec/strategy/canary/{use}Service", "Service") for use in ("stable", "canary")),
        *(Link(f"spec/strategy/blueGreen/{u}Service", "Service") for u in ("active", "preview")),
        *_below(
            "spec/strategy/canary",
            Link("trafficRouting/nginx/stableIngress", "Ingress.networking.k8s.io"),
            Link("trafficRouting/alb/ingress", "Ingress.networking.k8s.io"),
        ),
        *(
            # With `clusterScope`, the name is that of a ClusterAnalysisTemplate.
            Link(f"spec/strategy/{use}/templates/*/templateName", _ANALYSIS, optional=True)
            for use in (
                *("canary/analysis", "canary/steps/*/analysis"),
                *("blueGreen/prePromotionAnalysis", "blueGreen/postPromotionAnalysis"),
            )
        ),
    ),
    "ExternalSecret.external-secrets.io": (
        Link("spec/target/name", "Secret", makes=True),
        Link("spec/secretStoreRef/name", "SecretStore.external-secrets.io", typed=True),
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
    "roles": f"Role.{_RBAC}",
    "clusterroles": f"ClusterRole.{_RBAC}",
    "mutatingwebhookconfigurations": f"MutatingWebhookConfiguration.{_ADMISSION}",
    "validatingwebhookconfigurations": f"ValidatingWebhookConfiguration.{_ADMISSION}",
}
