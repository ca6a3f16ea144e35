"""The references in the kinds of well-known operators."""

from manifest_fixups.kube._references.built_in_links import (
    CLAIM,
    CONTAINER,
    POD_LINKS,
    SCALED,
    VOLUME,
)
from manifest_fixups.kube._references.links import Link, below, secrets, selects

_GATEWAY, CERTS = "gateway.networking.k8s.io", "cert-manager.io"
_MONITORING, _VICTORIA = "monitoring.coreos.com", "operator.victoriametrics.com"
_ANALYSIS = "AnalysisTemplate.argoproj.io"

_GATEWAY_BACKEND = Link("name", "Service", typed=True, namespace=True)
_ROUTE_FILTERS = (
    *below("filters/*/requestMirror/backendRef", _GATEWAY_BACKEND),
    Link("filters/*/extensionRef/name", "", typed=True),
)
# A Gateway usually belongs to the cluster's operators, and not to the app that uses it.
_PARENT = Link("parentRefs/*/name", f"Gateway.{_GATEWAY}", True, typed=True, optional=True)
_ROUTE = (
    *below("spec", _PARENT),
    *below("spec/rules/*/backendRefs/*", _GATEWAY_BACKEND, *_ROUTE_FILTERS),
    *below("spec/rules/*", *_ROUTE_FILTERS),
)
_LISTENERS = below(
    "spec/listeners/*",
    Link("tls/certificateRefs/*/name", "Secret", typed=True, namespace=True),
    Link("allowedRoutes/namespaces/selector", "Namespace", by_labels=True),
)

_TLS = (
    *secrets("tlsConfig/ca/secret", "tlsConfig/cert/secret", "tlsConfig/keySecret"),
    Link("tlsConfig/ca/configMap/name", "ConfigMap"),
    Link("tlsConfig/cert/configMap/name", "ConfigMap"),
)
_SCRAPE = (
    *_TLS,
    *secrets("basicAuth/username", "basicAuth/password", "bearerTokenSecret"),
    *secrets("authorization/credentials", "oauth2/clientSecret", "oauth2/clientId/secret"),
    Link("oauth2/clientId/configMap/name", "ConfigMap"),
)
_WATCHED = Link("spec/namespaceSelector/matchNames/*", "Namespace", optional=True)
_SCRAPERS = (
    *selects(
        serviceMonitorSelector=f"ServiceMonitor.{_MONITORING}",
        serviceMonitorNamespaceSelector="Namespace",
        podMonitorSelector=f"PodMonitor.{_MONITORING}",
        podMonitorNamespaceSelector="Namespace",
        probeSelector=f"Probe.{_MONITORING}",
        probeNamespaceSelector="Namespace",
        scrapeConfigSelector=f"ScrapeConfig.{_MONITORING}",
        scrapeConfigNamespaceSelector="Namespace",
    ),
    *secrets("spec/additionalScrapeConfigs"),
    *below("spec/remoteWrite/*", *_SCRAPE),
    *below("spec/remoteRead/*", *_SCRAPE),
)
_RULES = selects(ruleSelector=f"PrometheusRule.{_MONITORING}", ruleNamespaceSelector="Namespace")
# The operator builds the pod from these fields, which have the names that they have in a pod.
_OPERATED = (
    *below("spec", *(link._replace(mounted=False) for link in POD_LINKS)),
    *below("spec/storage/volumeClaimTemplate/spec", *CLAIM),
    *below("spec/web", *_TLS),
    Link("spec/secrets/*", "Secret"),
    Link("spec/configMaps/*", "ConfigMap"),
    Link("spec/serviceName", "Service"),
)
_TRIGGERS = Link(
    "spec/triggers/*/authenticationRef/name", "TriggerAuthentication.keda.sh", typed=True
)
_DNS_SOLVER_SECRETS = (
    *("cloudflare/apiTokenSecretRef", "cloudflare/apiKeySecretRef", "digitalocean/tokenSecretRef"),
    *("route53/secretAccessKeySecretRef", "route53/accessKeyIDSecretRef"),
    *("cloudDNS/serviceAccountSecretRef", "azureDNS/clientSecretSecretRef"),
    *("acmeDNS/accountSecretRef", "rfc2136/tsigSecretSecretRef"),
)
_STORE = below(
    "spec/provider",
    *below("vault/auth", *secrets("tokenSecretRef", "appRole/secretRef", "kubernetes/secretRef")),
    *below("aws/auth/secretRef", *secrets("accessKeyIDSecretRef", "secretAccessKeySecretRef")),
    *below("azurekv/authSecretRef", *secrets("clientId", "clientSecret")),
    *secrets("gcpsm/auth/secretRef/secretAccessKeySecretRef", "kubernetes/auth/token/bearerToken"),
    *(
        Link(f"{path}/serviceAccountRef/name", "ServiceAccount")
        for path in ("vault/auth/kubernetes", "aws/auth/jwt", "azurekv")
    ),
    Link("gcpsm/auth/workloadIdentity/serviceAccountRef/name", "ServiceAccount"),
    Link("kubernetes/auth/serviceAccount/name", "ServiceAccount"),
)
_STEP = (
    Link("serviceAccountName", "ServiceAccount"),
    *below("volumes/*", *VOLUME),
)
# A workflow's pods are made anew for each run, so none of them needs a restart for what it mounts.
_WORKFLOW = tuple(
    link._replace(mounted=False)
    for link in (
        *_STEP,
        Link("imagePullSecrets/*/name", "Secret", optional=True),
        *below("templates/*", *_STEP),
        *(
            each
            for key in ("container", "script")
            for each in below(f"templates/*/{key}", *CONTAINER)
        ),
    )
)

CUSTOM_LINKS: dict[str, tuple[Link, ...]] = {
    "VerticalPodAutoscaler.autoscaling.k8s.io": (Link("spec/targetRef/name", "", typed=True),),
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
    f"Certificate.{CERTS}": (
        Link("spec/secretName", "Secret", makes=True),
        Link("spec/issuerRef/name", f"Issuer.{CERTS}", typed=True),
        *secrets("spec/keystores/jks/passwordSecretRef", "spec/keystores/pkcs12/passwordSecretRef"),
    ),
    f"Issuer.{CERTS}": (
        Link("spec/ca/secretName", "Secret"),
        Link("spec/acme/privateKeySecretRef/name", "Secret", makes=True),
        Link("spec/vault/auth/kubernetes/serviceAccountRef/name", "ServiceAccount"),
        *secrets("spec/acme/externalAccountBinding/keySecretRef", "spec/vault/caBundleSecretRef"),
        *below(
            "spec/vault/auth",
            *secrets("tokenSecretRef", "appRole/secretRef", "kubernetes/secretRef"),
        ),
        *below("spec/acme/solvers/*/http01/gatewayHTTPRoute", _PARENT),
        *below("spec/acme/solvers/*/dns01", *secrets(*_DNS_SOLVER_SECRETS)),
    ),
    # The Prometheus operator, and VictoriaMetrics' counterpart
    f"ServiceMonitor.{_MONITORING}": (
        *selects(selector="Service"),
        _WATCHED,
        *below("spec/endpoints/*", *_SCRAPE),
    ),
    f"PodMonitor.{_MONITORING}": (
        *selects(selector="Pod"),
        _WATCHED,
        *below("spec/podMetricsEndpoints/*", *_SCRAPE),
    ),
    f"Probe.{_MONITORING}": (
        Link("spec/targets/ingress/selector", "Ingress.networking.k8s.io", by_labels=True),
        Link("spec/targets/ingress/namespaceSelector/matchNames/*", "Namespace", optional=True),
        *below("spec", *_SCRAPE),
    ),
    f"ScrapeConfig.{_MONITORING}": (
        Link("spec/kubernetesSDConfigs/*/namespaces/names/*", "Namespace", optional=True),
        *below("spec", *_SCRAPE),
    ),
    f"Prometheus.{_MONITORING}": (
        *(*_SCRAPERS, *_RULES, *_OPERATED),
        *below("spec/alerting/alertmanagers/*", Link("name", "Service", True), *_SCRAPE),
        *secrets("spec/additionalAlertManagerConfigs", "spec/additionalAlertRelabelConfigs"),
        *secrets("spec/thanos/objectStorageConfig"),
    ),
    f"PrometheusAgent.{_MONITORING}": (*_SCRAPERS, *_OPERATED),
    f"ThanosRuler.{_MONITORING}": (
        *(*_RULES, *_OPERATED),
        *secrets("spec/queryConfig", "spec/alertmanagersConfig", "spec/objectStorageConfig"),
    ),
    f"Alertmanager.{_MONITORING}": (
        *selects(
            alertmanagerConfigSelector=f"AlertmanagerConfig.{_MONITORING}",
            alertmanagerConfigNamespaceSelector="Namespace",
        ),
        *_OPERATED,
        Link("spec/configSecret", "Secret", optional=True),
        Link("spec/alertmanagerConfiguration/name", f"AlertmanagerConfig.{_MONITORING}"),
    ),
    f"AlertmanagerConfig.{_MONITORING}": below(
        "spec/receivers/*",
        *secrets("slackConfigs/*/apiURL", "webhookConfigs/*/urlSecret", "discordConfigs/*/apiURL"),
        *secrets("pagerdutyConfigs/*/routingKey", "pagerdutyConfigs/*/serviceKey"),
        *secrets("opsgenieConfigs/*/apiKey", "emailConfigs/*/authPassword"),
        *secrets("telegramConfigs/*/botToken", "msteamsConfigs/*/webhookUrl"),
        *below("webhookConfigs/*/httpConfig", *_SCRAPE),
    ),
    f"VMServiceScrape.{_VICTORIA}": (*selects(selector="Service"), _WATCHED),
    f"VMPodScrape.{_VICTORIA}": (*selects(selector="Pod"), _WATCHED),
    f"VMAgent.{_VICTORIA}": selects(
        serviceScrapeSelector=f"VMServiceScrape.{_VICTORIA}",
        podScrapeSelector=f"VMPodScrape.{_VICTORIA}",
    ),
    f"VMAlert.{_VICTORIA}": selects(ruleSelector=f"VMRule.{_VICTORIA}"),
    # KEDA
    "ScaledObject.keda.sh": (SCALED, _TRIGGERS),
    "ScaledJob.keda.sh": (_TRIGGERS,),
    "TriggerAuthentication.keda.sh": (
        *secrets("spec/secretTargetRef/*"),
        Link("spec/configMapTargetRef/*/name", "ConfigMap"),
        Link("spec/boundServiceAccountToken/*/serviceAccountName", "ServiceAccount"),
    ),
    # Argo Workflows and Rollouts, and External Secrets
    "Workflow.argoproj.io": below("spec", *_WORKFLOW),
    "WorkflowTemplate.argoproj.io": below("spec", *_WORKFLOW),
    "CronWorkflow.argoproj.io": below("spec/workflowSpec", *_WORKFLOW),
    "SecretStore.external-secrets.io": _STORE,
    "ClusterSecretStore.external-secrets.io": tuple(e._replace(namespace=True) for e in _STORE),
    "Rollout.argoproj.io": (
        Link("spec/workloadRef/name", "Deployment.apps", typed=True),
        *(Link(f"spec/strategy/canary/{use}Service", "Service") for use in ("stable", "canary")),
        *(Link(f"spec/strategy/blueGreen/{u}Service", "Service") for u in ("active", "preview")),
        *below(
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
