"""Fields that select other objects by their top-level labels."""

# Each entry is a path, in which "*" stands for every item of a list, and the kind it selects.
Fields = tuple[tuple[tuple[str, ...], str], ...]


def _spec(**kinds: str) -> Fields:
    return tuple((("spec", field), kind) for field, kind in kinds.items())


_MONITORING, _VICTORIA = "monitoring.coreos.com", "operator.victoriametrics.com"
_ADMISSION = "admissionregistration.k8s.io"
_SCRAPERS = _spec(
    serviceMonitorSelector="ServiceMonitor",
    serviceMonitorNamespaceSelector="Namespace",
    podMonitorSelector="PodMonitor",
    podMonitorNamespaceSelector="Namespace",
    probeSelector="Probe",
    probeNamespaceSelector="Namespace",
    scrapeConfigSelector="ScrapeConfig",
    scrapeConfigNamespaceSelector="Namespace",
)
_RULES = _spec(ruleSelector="PrometheusRule", ruleNamespaceSelector="Namespace")
_WEBHOOKS: Fields = ((("webhooks", "*", "namespaceSelector"), "Namespace"),)

SELECTORS: dict[tuple[str, str], Fields] = {
    ("", "Service"): _spec(selector="Pod"),
    ("", "PersistentVolumeClaim"): _spec(selector="PersistentVolume"),
    ("policy", "PodDisruptionBudget"): _spec(selector="Pod"),
    ("networking.k8s.io", "NetworkPolicy"): (
        *_spec(podSelector="Pod"),
        (("spec", "ingress", "*", "from", "*", "namespaceSelector"), "Namespace"),
        (("spec", "egress", "*", "to", "*", "namespaceSelector"), "Namespace"),
    ),
    ("rbac.authorization.k8s.io", "ClusterRole"): (
        (("aggregationRule", "clusterRoleSelectors", "*"), "ClusterRole"),
    ),
    (_ADMISSION, "MutatingWebhookConfiguration"): _WEBHOOKS,
    (_ADMISSION, "ValidatingWebhookConfiguration"): _WEBHOOKS,
    (_MONITORING, "ServiceMonitor"): _spec(selector="Service"),
    (_MONITORING, "PodMonitor"): _spec(selector="Pod"),
    (_MONITORING, "Probe"): ((("spec", "targets", "ingress", "selector"), "Ingress"),),
    (_MONITORING, "Prometheus"): _SCRAPERS + _RULES,
    (_MONITORING, "PrometheusAgent"): _SCRAPERS,
    (_MONITORING, "ThanosRuler"): _RULES,
    (_MONITORING, "Alertmanager"): _spec(alertmanagerConfigSelector="AlertmanagerConfig"),
    (_VICTORIA, "VMServiceScrape"): _spec(selector="Service"),
    (_VICTORIA, "VMPodScrape"): _spec(selector="Pod"),
    (_VICTORIA, "VMAgent"): _spec(
        serviceScrapeSelector="VMServiceScrape", podScrapeSelector="VMPodScrape"
    ),
    (_VICTORIA, "VMAlert"): _spec(ruleSelector="VMRule"),
}
