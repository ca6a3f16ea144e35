"""The references of well-known operators' kinds that their names and shapes do not give away.

Those are selectors, what an operator makes, kinds that go without saying, and odd fields.
"""

from manifest_fixups.kube._references.built_in_kinds import SCALED
from manifest_fixups.kube._references.finders import Finder, Name, Ref, Selects, below, selects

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
)
_RULES = selects(ruleSelector=f"PrometheusRule.{_MONITORING}", ruleNamespaceSelector="Namespace")
_TRIGGERS = Ref("spec/triggers/*/authenticationRef", "TriggerAuthentication.keda.sh")
_ISSUER = (
    Name("spec/acme/privateKeySecretRef/name", "Secret", "made"),
    *below("spec/acme/solvers/*/http01/gatewayHTTPRoute", _PARENT),
)
_SOURCE_NAMESPACES = tuple(
    Name(f"spec/rules/*/from/*/source/{key}/*", "Namespace", "optional")
    for key in ("namespaces", "notNamespaces")
)
_TARGET_NAMESPACE = Name("spec/targetNamespace", "Namespace", "optional")

# Where this field is unset, the operator looks for an object that is named after the resource.
IMPLIED_NAMES = {
    (_MONITORING, "Alertmanager"): ("configSecret", ("", "Secret"), "alertmanager-{}"),
}

CUSTOM_KINDS: dict[str, tuple[Finder, ...]] = {
    # Gateway API
    **{f"{protocol}Route.{_GATEWAY}": _ROUTE for protocol in ("HTTP", "GRPC", "TCP", "TLS", "UDP")},
    f"Gateway.{_GATEWAY}": (
        Name("spec/gatewayClassName", f"GatewayClass.{_GATEWAY}"),
        Ref("spec/tls/backend/clientCertificateRef", "Secret", namespace="allowed"),
        *_LISTENERS,
    ),
    f"ListenerSet.{_GATEWAY}": (_PARENT._replace(path="spec/parentRef"), *_LISTENERS),
    f"ReferenceGrant.{_GATEWAY}": (
        Name("spec/from/*/namespace", "Namespace", "optional"),
        Ref("spec/to/*", use="optional"),
    ),
    # cert-manager
    f"Certificate.{CERTS}": (
        Name("spec/secretName", "Secret", "made"),
        Ref("spec/issuerRef", f"Issuer.{CERTS}"),
    ),
    f"Issuer.{CERTS}": _ISSUER,
    # The Prometheus operator, and VictoriaMetrics' counterpart
    f"ServiceMonitor.{_MONITORING}": (*selects(selector="Service"), _WATCHED),
    f"PodMonitor.{_MONITORING}": (*selects(selector="Pod"), _WATCHED),
    f"Probe.{_MONITORING}": (
        Selects("spec/targets/ingress/selector", "Ingress.networking.k8s.io"),
    ),
    f"ScrapeConfig.{_MONITORING}": (
        Name("spec/kubernetesSDConfigs/*/namespaces/names/*", "Namespace", "optional"),
    ),
    f"Prometheus.{_MONITORING}": (
        *(*_SCRAPERS, *_RULES),
        Ref("spec/alerting/alertmanagers/*", "Service", namespace="allowed"),
    ),
    f"PrometheusAgent.{_MONITORING}": _SCRAPERS,
    f"ThanosRuler.{_MONITORING}": _RULES,
    f"Alertmanager.{_MONITORING}": (
        *selects(
            alertmanagerConfigSelector=f"AlertmanagerConfig.{_MONITORING}",
            alertmanagerConfigNamespaceSelector="Namespace",
        ),
        Name("spec/alertmanagerConfiguration/name", f"AlertmanagerConfig.{_MONITORING}"),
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
    # What these deploy, or whom they let in, is given as a namespace.
    "Application.argoproj.io": (Name("spec/destination/namespace", "Namespace", "optional"),),
    "HelmRelease.helm.toolkit.fluxcd.io": (_TARGET_NAMESPACE,),
    "Kustomization.kustomize.toolkit.fluxcd.io": (_TARGET_NAMESPACE,),
    "AuthorizationPolicy.security.istio.io": _SOURCE_NAMESPACES,
    # Argo Rollouts and External Secrets
    "Rollout.argoproj.io": (
        Ref("spec/workloadRef", "Deployment.apps"),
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
