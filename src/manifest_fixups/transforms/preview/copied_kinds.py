"""The kinds of which a preview may hold a copy, since deleting that copy harms nothing else."""

from manifest_fixups import kube
from manifest_fixups._data import JsonObject
from manifest_fixups.transforms.preview.catch_all import has_a_shared_gateway

# Under another name, each of these is the preview's own. A cluster has any other such kind once.
_CLUSTER_WIDE = (
    *("Namespace", "ClusterRole", "ClusterRoleBinding", "PodSecurityPolicy", "PriorityClass"),
    *("StorageClass", "VolumeAttributesClass", "IngressClass", "RuntimeClass", "DeviceClass"),
    *("FlowSchema", "PriorityLevelConfiguration"),
)
# These own nothing outside their namespace, once they have hosts of their own.
_CUSTOM = {
    "argoproj.io": "AnalysisTemplate Rollout",
    "autoscaling.k8s.io": "VerticalPodAutoscaler",
    "cert-manager.io": "Certificate Issuer",
    "cilium.io": "CiliumNetworkPolicy",
    "gateway.networking.k8s.io": "BackendTLSPolicy GRPCRoute Gateway GatewayClass HTTPRoute"
    " ListenerSet ReferenceGrant TCPRoute TLSRoute UDPRoute",
    "getambassador.io": "Mapping",
    "keda.sh": "ScaledJob ScaledObject TriggerAuthentication",
    "monitoring.coreos.com": "Alertmanager AlertmanagerConfig PodMonitor Probe Prometheus"
    " PrometheusAgent PrometheusRule ScrapeConfig ServiceMonitor ThanosRuler",
    "networking.istio.io": "DestinationRule Gateway Sidecar VirtualService",
    "operator.victoriametrics.com": "VMPodScrape VMRule VMServiceScrape",
    "postgresql.cnpg.io": "Cluster Pooler",
    "projectcontour.io": "HTTPProxy",
    "route.openshift.io": "Route",
    "security.istio.io": "AuthorizationPolicy PeerAuthentication RequestAuthentication",
    "serving.knative.dev": "DomainMapping Service",
    "traefik.io": "IngressRoute IngressRouteTCP Middleware ServersTransport TraefikService",
}


def exists_once(kind: kube.Kind, is_cluster_scoped: bool) -> bool:
    """Say whether `kind` is a built-in one that only the original can have, such as a CRD."""
    return kube.is_built_in(*kind) and is_cluster_scoped and kind[1] not in _CLUSTER_WIDE


def is_safe_custom_resource(body: JsonObject) -> bool:
    group, kind = kube.group_kind(body)
    # These have no host by which a shared gateway could tell them from the original.
    takes_a_port = kind in ("TCPRoute", "UDPRoute") and has_a_shared_gateway(body)
    return kind in _CUSTOM.get(group, "").split() and not takes_a_port
