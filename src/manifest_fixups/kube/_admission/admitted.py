"""An object as an admission policy sees it, as far as that can be known without a cluster."""

import re

from manifest_fixups._data import JsonObject, mapping_at, mappings_at, values_at
from manifest_fixups.kube._api.kinds import group_kind
from manifest_fixups.kube._api.secrets import secret_as_stored
from manifest_fixups.kube._pods.finding import containers_of, pod_specs
from manifest_fixups.kube._schema.node import Schema
from manifest_fixups.kube._schema.objects import schema_for, schema_in
from manifest_fixups.kube._validate.custom_defaults import with_defaults
from manifest_fixups.kube._validate.server_defaults import with_server_defaults
from manifest_fixups.kube._validate.updates.filled_in import as_created

_TOKEN_PATH = "/var/run/secrets/kubernetes.io/serviceaccount"
# Only the cluster knows what these fields hold by the time that a policy sees them.
_UNKNOWN_IN_ALL = r"uid|creationTimestamp|managedFields|generation|userInfo|options|dryRun"
_UNKNOWN_IN_KINDS = {
    "Pod": "tolerations|priority|sources",
    "Service": "clusterIPs?|ipFamil\\w+|nodePort|healthCheckNodePort|sessionAffinityConfig",
    "Job": "selector|podReplacementPolicy|template.metadata",
    "DaemonSet": "updateStrategy",
    "HorizontalPodAutoscaler": "metrics|behavior",
    "PersistentVolumeClaim": "finalizers",
    "Namespace": "finalizers",
    "NetworkPolicy": "policyTypes",
}


def as_admitted(body: JsonObject, crd: JsonObject | None, namespace: str | None) -> JsonObject:
    if schema := schema_for(body):
        admitted = with_server_defaults(secret_as_stored(as_created(body)), schema)
        _fill_in(admitted)
    elif keywords := schema_in(crd, str(body.get("apiVersion"))):
        admitted = with_defaults(body, Schema(keywords), (), [])
    else:
        admitted = dict(body)
    metadata = mapping_at(admitted, "metadata") | {"namespace": namespace}
    if group_kind(body) == ("", "Namespace"):
        own = {"kubernetes.io/metadata.name": metadata.get("name")}
        metadata["labels"] = mapping_at(metadata, "labels") | own
    return admitted | {"metadata": {key: value for key, value in metadata.items() if value}}


def reads_the_unknown(expression: str, body: JsonObject) -> bool:
    """Whether `expression` names a field that the cluster sets in objects such as `body`."""
    kind = str(body.get("kind"))
    words = [_UNKNOWN_IN_ALL, "status", _UNKNOWN_IN_KINDS.get(kind, "")]
    if kind == "PersistentVolumeClaim" and "storageClassName" not in mapping_at(body, "spec"):
        words.append("storageClassName")
    if kind == "Ingress" and "ingressClassName" not in mapping_at(body, "spec"):
        words.append("ingressClassName")
    if kind == "Pod" and mapping_at(body, "spec").get("automountServiceAccountToken") is None:
        words += ["projected", "volumeMounts"]  # Its account may switch the token off.
    return bool(re.search(rf"[.?](?:{'|'.join(filter(None, words))})\b", expression))


def _fill_in(body: JsonObject) -> None:
    """These defaults depend on other fields."""
    kind, spec = body["kind"], mapping_at(body, "spec")
    for _, volume in (each for pod in pod_specs(body) for each in values_at(pod, ("volumes", "*"))):
        if mapping_at(volume).keys() == {"name"}:
            volume["emptyDir"] = {}
    for subject in mappings_at(body, ("subjects", "*")):
        if subject.get("kind") != "ServiceAccount":
            subject.setdefault("apiGroup", "rbac.authorization.k8s.io")
    if kind == "Deployment":
        spec["strategy"].setdefault("type", "RollingUpdate")
    elif kind == "Service":
        _fill_in_service(spec)
    elif kind == "Pod":
        _fill_in_pod(spec)


def _fill_in_service(spec: JsonObject) -> None:
    for port in mappings_at(spec, ("ports", "*")):
        port["targetPort"] = port.get("targetPort") or port.get("port")
    if spec.get("type") != "ExternalName":
        spec.setdefault("internalTrafficPolicy", "Cluster")
    if spec.get("type") in ("NodePort", "LoadBalancer") or spec.get("externalIPs"):
        spec.setdefault("externalTrafficPolicy", "Cluster")
    if spec.get("type") == "LoadBalancer":
        spec.setdefault("allocateLoadBalancerNodePorts", True)


def _fill_in_pod(spec: JsonObject) -> None:
    spec["serviceAccountName"] = spec["serviceAccount"] = (
        spec.get("serviceAccountName") or "default"
    )
    has_a_token = spec.get("automountServiceAccountToken") is not False
    if has_a_token and isinstance(spec.setdefault("volumes", []), list):
        spec["volumes"].append(
            {"name": "kube-api-access-xxxxx", "projected": {"defaultMode": 0o644}}
        )
    for container in containers_of(spec):
        resources = mapping_at(container, "resources")
        if limits := mapping_at(resources, "limits"):
            resources["requests"] = limits | mapping_at(resources, "requests")
        for port in mappings_at(container, ("ports", "*")) if spec.get("hostNetwork") else ():
            port.setdefault("hostPort", port.get("containerPort"))
        if has_a_token and isinstance(container.setdefault("volumeMounts", []), list):
            mount = {"name": "kube-api-access-xxxxx", "mountPath": _TOKEN_PATH, "readOnly": True}
            container["volumeMounts"].append(mount)
