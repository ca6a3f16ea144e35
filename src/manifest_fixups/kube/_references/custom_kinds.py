"""The references in the kinds of well-known operators."""

from manifest_fixups.kube._references.built_in_kinds import (
    CLAIM,
    CONTAINER,
    IN_A_POD,
    SCALED,
    VOLUME,
)
from manifest_fixups.kube._references.finders import (
    Finder,
    Name,
    Ref,
    Selects,
    below,
    secrets,
    selects,
    unmounted,
)

_GATEWAY, CERTS = "gateway.networking.k8s.io", "cert-manager.io"
_MONITORING, _VICTORIA = "monitoring.coreos.com", "operator.victoriametrics.com"
_ANALYSIS = "AnalysisTemplate.argoproj.io"

_GATEWAY_BACKEND = Ref("", "Service", namespace="allowed")
_ROUTE_FILTERS = (
    *below("filters/*/requestMirror/backendRef", _GATEWAY_BACKEND),
    Ref("filters/*/extensionRef"),
)
# A Gateway usually belongs to the cluster's operators, and not to the app that uses it.
_PARENT = Ref("parentRefs/*", f"Gateway.{_GATEWAY}", "optional", namespace="allowed")
_ROUTE = (
    *below("spec", _PARENT),
    *below("spec/rules/*/backendRefs/*", _GATEWAY_BACKEND, *_ROUTE_FILTERS),
    *below("spec/rules/*", *_ROUTE_FILTERS),
)
_LISTENERS = below(
    "spec/listeners/*",
    Ref("tls/certificateRefs/*", "Secret", namespace="allowed"),
    Selects("allowedRoutes/namespaces/selector", "Namespace"),
)

_TLS = (
    *secrets("tlsConfig/ca/secret", "tlsConfig/cert/secret", "tlsConfig/keySecret"),
    Name("tlsConfig/ca/configMap/name", "ConfigMap"),
    Name("tlsConfig/cert/configMap/name", "ConfigMap"),
)
_SCRAPE = (
    *_TLS,
    *secrets("basicAuth/username", "basicAuth/password", "bearerTokenSecret"),
    *secrets("authorization/credentials", "oauth2/clientSecret", "oauth2/clientId/secret"),
    Name("oauth2/clientId/configMap/name", "ConfigMap"),
)
_WATCHED = Name("spec/namespaceSelector/matchNames/*", "Namespace", "optional")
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
    *below("spec", *unmounted(*IN_A_POD)),
    *below("spec/storage/volumeClaimTemplate/spec", *CLAIM),
    *below("spec/web", *_TLS),
    Name("spec/secrets/*", "Secret"),
    Name("spec/configMaps/*", "ConfigMap"),
    Name("spec/serviceName", "Service"),
)
_TRIGGERS = Ref("spec/triggers/*/authenticationRef", "TriggerAuthentication.keda.sh")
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
        Ref(f"{path}/serviceAccountRef", "ServiceAccount")
        for path in ("vault/auth/kubernetes", "aws/auth/jwt", "azurekv")
    ),
    Ref("gcpsm/auth/workloadIdentity/serviceAccountRef", "ServiceAccount"),
    Ref("kubernetes/auth/serviceAccount", "ServiceAccount"),
)
_STEP = (
    Name("serviceAccountName", "ServiceAccount"),
    *below("volumes/*", *VOLUME),
)
# A workflow's pods are made anew for each run, so none of them needs a restart for what it mounts.
_WORKFLOW = unmounted(
    *_STEP,
    Name("imagePullSecrets/*/name", "Secret", "optional"),
    *below("templates/*", *_STEP),
    *below("templates/*/container", *CONTAINER),
    *below("templates/*/script", *CONTAINER),
)

CUSTOM_KINDS: dict[str, tuple[Finder, ...]] = {
    "VerticalPodAutoscaler.autoscaling.k8s.io": (Ref("spec/targetRef"),),
    # Gateway API
    **{f"{protocol}Route.{_GATEWAY}": _ROUTE for protocol in ("HTTP", "GRPC", "TCP", "TLS", "UDP")},
    f"Gateway.{_GATEWAY}": (
        Name("spec/gatewayClassName", f"GatewayClass.{_GATEWAY}"),
        Ref("spec/infrastructure/parametersRef"),
        Ref("spec/tls/backend/clientCertificateRef", "Secret", namespace="allowed"),
        *_LISTENERS,
    ),
    f"ListenerSet.{_GATEWAY}": (_PARENT._replace(path="spec/parentRef"), *_LISTENERS),
    f"GatewayClass.{_GATEWAY}": (Ref("spec/parametersRef", namespace="allowed"),),
    f"ReferenceGrant.{_GATEWAY}": (
        Name("spec/from/*/namespace", "Namespace", "optional"),
        Ref("spec/to/*", use="optional"),
    ),
    f"BackendTLSPolicy.{_GATEWAY}": (
        Ref("spec/targetRefs/*"),
        Ref("spec/validation/caCertificateRefs/*"),
    ),
    # cert-manager. A ClusterIssuer's Secrets are in cert-manager's namespace, which is unknown.
    f"Certificate.{CERTS}": (
        Name("spec/secretName", "Secret", "made"),
        Ref("spec/issuerRef", f"Issuer.{CERTS}"),
        *secrets("spec/keystores/jks/passwordSecretRef", "spec/keystores/pkcs12/passwordSecretRef"),
    ),
    f"Issuer.{CERTS}": (
        Name("spec/ca/secretName", "Secret"),
        Name("spec/acme/privateKeySecretRef/name", "Secret", "made"),
        Name("spec/vault/auth/kubernetes/serviceAccountRef/name", "ServiceAccount"),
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
        Selects("spec/targets/ingress/selector", "Ingress.networking.k8s.io"),
        Name("spec/targets/ingress/namespaceSelector/matchNames/*", "Namespace", "optional"),
        *below("spec", *_SCRAPE),
    ),
    f"ScrapeConfig.{_MONITORING}": (
        Name("spec/kubernetesSDConfigs/*/namespaces/names/*", "Namespace", "optional"),
        *below("spec", *_SCRAPE),
    ),
    f"Prometheus.{_MONITORING}": (
        *(*_SCRAPERS, *_RULES, *_OPERATED),
        *below("spec/alerting/alertmanagers/*", Ref("", "Service", namespace="allowed"), *_SCRAPE),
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
        Name("spec/configSecret", "Secret", "optional"),
        Name("spec/alertmanagerConfiguration/name", f"AlertmanagerConfig.{_MONITORING}"),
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
        Name("spec/configMapTargetRef/*/name", "ConfigMap"),
        Name("spec/boundServiceAccountToken/*/serviceAccountName", "ServiceAccount"),
    ),
    # Argo Workflows and Rollouts, and External Secrets
    "Workflow.argoproj.io": below("spec", *_WORKFLOW),
    "WorkflowTemplate.argoproj.io": below("spec", *_WORKFLOW),
    "CronWorkflow.argoproj.io": below("spec/workflowSpec", *_WORKFLOW),
    "SecretStore.external-secrets.io": _STORE,
    "ClusterSecretStore.external-secrets.io": tuple(
        each._replace(namespace="allowed") for each in _STORE if isinstance(each, Ref)
    ),
    "Rollout.argoproj.io": (
        Ref("spec/workloadRef", "Deployment.apps"),
        *(Name(f"spec/strategy/canary/{use}Service", "Service") for use in ("stable", "canary")),
        *(Name(f"spec/strategy/blueGreen/{u}Service", "Service") for u in ("active", "preview")),
        *below(
            "spec/strategy/canary",
            Name("trafficRouting/nginx/stableIngress", "Ingress.networking.k8s.io"),
            Name("trafficRouting/alb/ingress", "Ingress.networking.k8s.io"),
        ),
        *(
            # With `clusterScope`, the name is that of a ClusterAnalysisTemplate.
            Name(f"spec/strategy/{use}/templates/*/templateName", _ANALYSIS, "optional")
            for use in (
                *("canary/analysis", "canary/steps/*/analysis"),
                *("blueGreen/prePromotionAnalysis", "blueGreen/postPromotionAnalysis"),
            )
        ),
    ),
    "ExternalSecret.external-secrets.io": (
        Name("spec/target/name", "Secret", "made"),
        Ref("spec/secretStoreRef", "SecretStore.external-secrets.io"),
    ),
}
