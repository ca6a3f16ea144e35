"""The objects that a resource refers to, and those that a controller makes for it."""

from collections.abc import Iterable, Iterator

from manifest_fixups._data import JsonObject, strings_in
from manifest_fixups._model import Resource
from manifest_fixups._yaml.searches import may_mention
from manifest_fixups.kube import Kind, Reference, containers, is_workload, may_hold_pods, references
from manifest_fixups.kube._references.finding import (
    parts_that_need_a_namespace,
    parts_with_references,
)

_SECRET, _SERVICE, _CONFIG_MAP = ("", "Secret"), ("", "Service"), ("", "ConfigMap")
# In each name, "{}" is the name of the object that makes it.
_MADE: dict[Kind, tuple[tuple[Kind, str], ...]] = {
    ("bitnami.com", "SealedSecret"): ((_SECRET, "{}"),),
    ("external-secrets.io", "ExternalSecret"): ((_SECRET, "{}"),),
    ("onepassword.com", "OnePasswordItem"): ((_SECRET, "{}"),),
    ("monitoring.coreos.com", "Prometheus"): ((_SERVICE, "prometheus-operated"),),
    ("monitoring.coreos.com", "Alertmanager"): ((_SERVICE, "alertmanager-operated"),),
    ("objectbucket.io", "ObjectBucketClaim"): ((_SECRET, "{}"), (_CONFIG_MAP, "{}")),
    ("postgresql.cnpg.io", "Cluster"): (
        *((_SECRET, f"{{}}-{use}") for use in ("app", "superuser", "ca", "server", "replication")),
        *((_SERVICE, f"{{}}-{use}") for use in ("rw", "ro", "r")),
    ),
}
_ISSUER_ANNOTATIONS = {
    "cert-manager.io/issuer",
    "cert-manager.io/cluster-issuer",
    "kubernetes.io/tls-acme",
}


def references_of(resource: Resource) -> list[Reference]:
    """Return the references of `resource`, without parsing all of a large CRD or ConfigMap."""
    kind = resource.group_kind
    if may_hold_pods(kind):
        return references(resource.read())
    return references(partial_body(resource, parts_with_references(kind)))


def references_without_namespace(resource: Resource) -> list[Reference]:
    """Return the references of `resource` that the API server refuses without a namespace."""
    if not (parts := parts_that_need_a_namespace(resource.group_kind)):
        return []
    return [
        reference
        for reference in references(partial_body(resource, parts))
        if reference.lacks_namespace
    ]


def partial_body(resource: Resource, parts: Iterable[tuple[str, ...]]) -> JsonObject:
    """Return the object with nothing but its type and these `parts`."""
    body: JsonObject = {"apiVersion": resource.api_version, "kind": resource.kind}
    for path in parts:
        if (value := resource.get(*path)) is not None:
            holder = body.setdefault(path[0], {}) if len(path) > 1 else body
            holder[path[-1]] = value
    return body


def made_by(resource: Resource) -> list[tuple[Kind, str]]:
    """Return the kind and name of each object that a controller makes for `resource`."""
    kind = resource.group_kind
    asks_for_certificates = not _ISSUER_ANNOTATIONS.isdisjoint(resource.annotations)
    may_make_one = _may_name_one(resource) or asks_for_certificates
    references = references_of(resource) if may_make_one else []
    named = [
        (reference.group_kind, reference.name)
        for reference in references
        if reference.makes or (asks_for_certificates and "tls" in reference.path)
    ]
    if is_workload(kind) and may_mention(resource.text, ("secret-name=", "redis-init")):
        named += [(_SECRET, name) for name in _made_by_programs(resource)]
    if named or kind not in _MADE:
        return named
    # An operator does not make an object that the resource gives it.
    given = {
        (reference.group_kind, reference.name)
        for reference in references_of(resource)
        if reference.is_guess
    }
    by_default = [(made, name.format(resource.name)) for made, name in _MADE[kind]]
    return [default for default in by_default if default not in given or len(by_default) == 1]


def _made_by_programs(workload: Resource) -> Iterator[str]:
    from manifest_fixups.kube._pods.texts import flags_of

    for container in containers(workload.read()):
        words = [word for _, word in strings_in([container.get("command"), container.get("args")])]
        flags = {flag.name: flag.value for flag in flags_of(container)}
        # Many charts have kube-webhook-certgen make their webhook's certificate.
        if "create" in words and "--secret-name" in flags:
            yield flags["--secret-name"]
        # KEDA's operator and Argo CD's init Job each make a Secret of their own.
        if flags.get("--enable-cert-rotation") == "true" and "--cert-secret-name" in flags:
            yield flags["--cert-secret-name"]
        if "redis-initial-password" in words:
            yield "argocd-redis"


def _may_name_one(resource: Resource) -> bool:
    is_openshift = any(key.endswith("/serving-cert-secret-name") for key in resource.annotations)
    return is_openshift or resource.group in ("cert-manager.io", "external-secrets.io")
