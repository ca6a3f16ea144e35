"""Decides which objects a preview may copy, and takes away its rights over the others."""

from collections.abc import Iterator, Sequence

from manifest_fixups import analysis, kube
from manifest_fixups._data import JsonObject
from manifest_fixups._model import Resource
from manifest_fixups.kube._pods.texts import flags_of
from manifest_fixups.transforms._moving.qualified_names import kinds_named_in
from manifest_fixups.transforms._moving.questions import Question
from manifest_fixups.transforms.preview.homes import SYSTEM_NAMESPACES
from manifest_fixups.transforms.preview.hosts import has_a_shared_gateway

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
_ADMISSION = "admissionregistration.k8s.io"
_SHARED_GROUPS = (_ADMISSION, "apiextensions.k8s.io", "apiregistration.k8s.io")
_SHARED_RESOURCES = (
    *("customresourcedefinitions", "apiservices"),
    *("mutatingwebhookconfigurations", "validatingwebhookconfigurations"),
    *("validatingadmissionpolicies", "validatingadmissionpolicybindings"),
)
_READING = ("get", "list", "watch")


def exists_once(kind: kube.Kind, is_cluster_scoped: bool) -> bool:
    """Say whether `kind` is a built-in one that only the original can have, such as a CRD."""
    return kube.is_built_in(*kind) and is_cluster_scoped and kind[1] not in _CLUSTER_WIDE


def is_safe_custom_resource(body: JsonObject) -> bool:
    group, kind = kube.group_kind(body)
    # These have no host by which a shared gateway could tell them from the original.
    takes_a_port = kind in ("TCPRoute", "UDPRoute") and has_a_shared_gateway(body)
    return kind in _CUSTOM.get(group, "").split() and not takes_a_port


def only_for_the_original(survey: analysis.Survey, objects: Sequence[Resource]) -> list[Resource]:
    """Return the `objects` that a cluster has once, and the Jobs whose flags name one of those."""
    shared = [
        resource
        for resource in objects
        if exists_once(resource.group_kind, bool(survey.scopes[resource.group_kind].cluster))
        or (resource.group_kind == kube.NAMESPACE and resource.name in SYSTEM_NAMESPACES)
    ]
    named = {(resource.kind, resource.name) for resource in shared}
    return shared + [
        job
        for job in objects
        if job.group_kind == ("batch", "Job")
        if any(
            (kind, flag.value) in named
            for flag in flags_of(survey.body(job))
            for kind in kinds_named_in(flag.name)
        )
    ]


def unsafe_to_copy(survey: analysis.Survey, objects: Sequence[Resource]) -> Iterator[Question]:
    """Yield a question for each of the `objects` that is not known to be safe to copy."""
    installers = set(_accounts_that_write_crds(survey))
    for resource in objects:
        if not (
            kube.is_built_in(*resource.group_kind) or is_safe_custom_resource(survey.body(resource))
        ):
            reason = f"a {kube.kind_name(resource.group_kind)} may own something of the original's"
            yield Question(resource, (), reason, "previewDrop")
        elif resource.group_kind == ("batch", "Job") and any(
            account.kind == "ServiceAccount" and account.name in installers
            for account in survey.references(resource)
        ):
            yield Question(resource, (), "its account may change the cluster's CRDs", "previewDrop")


def withdraw_rights(role: JsonObject) -> None:
    """Remove a role's rights to change webhooks and CRDs, which are the original's."""
    rules = []
    for rule in kube.mappings_at(role, ("rules", "*")):
        shared = _shared_and_written(rule)
        if not shared:
            rules.append(rule)
            continue
        if others := [name for name in rule["resources"] if name not in shared]:
            rules.append(rule | {"resources": others})
        if verbs := [verb for verb in _READING if verb in rule["verbs"] or "*" in rule["verbs"]]:
            rules.append(rule | {"resources": shared, "verbs": verbs})
    if any(map(_shared_and_written, kube.mappings_at(role, ("rules", "*")))):
        role["rules"] = rules


def _shared_and_written(rule: JsonObject) -> list[str]:
    if all(verb in _READING for _, verb in kube.values_at(rule, ("verbs", "*"))):
        return []
    resources = [resource for _, resource in kube.values_at(rule, ("resources", "*"))]
    groups = [group for _, group in kube.values_at(rule, ("apiGroups", "*"))]
    if groups and all(group in _SHARED_GROUPS for group in groups):
        return resources
    return [
        resource for resource in resources if str(resource).partition("/")[0] in _SHARED_RESOURCES
    ]


def _accounts_that_write_crds(survey: analysis.Survey) -> Iterator[str]:
    for binding in survey.manifest.select(kind="ClusterRoleBinding"):
        references = survey.references(binding)
        roles = [
            r
            for reference in references
            if "roleRef" in reference.path
            for r in survey.providers(reference)
        ]
        rules = [rule for r in roles for rule in kube.mappings_at(survey.body(r), ("rules", "*"))]
        if any(map(_may_write_crds, rules)):
            yield from (
                reference.name for reference in references if reference.kind == "ServiceAccount"
            )


def _may_write_crds(rule: JsonObject) -> bool:
    verbs, groups, resources = (
        {value for _, value in kube.values_at(rule, (key, "*")) if isinstance(value, str)}
        for key in ("verbs", "apiGroups", "resources")
    )
    names_crds = groups & {"*", kube.CRD[0]} and resources & {"*", "customresourcedefinitions"}
    return bool(names_crds and verbs.difference(_READING))
