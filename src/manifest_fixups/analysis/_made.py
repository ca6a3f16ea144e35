"""The objects that a controller makes for a resource, so that they need not be in the stream."""

import re

from manifest_fixups._model.resource import Resource
from manifest_fixups.analysis._references import references_of
from manifest_fixups.kube import Kind, strings_in

_SECRET, _SERVICE, _CONFIG_MAP = ("", "Secret"), ("", "Service"), ("", "ConfigMap")
# In each name, "{}" stands for the name of the object that makes it.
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


def made_by(resource: Resource) -> list[tuple[Kind, str]]:
    """The kind and the name of each object that `resource` has made in its own namespace."""
    kind = resource.group_kind
    asks_for_certificates = not _ISSUER_ANNOTATIONS.isdisjoint(resource.annotations)
    named = [
        (each.group_kind, each.name)
        for each in (
            references_of(resource) if _may_name_one(resource) or asks_for_certificates else ()
        )
        if each.makes or (asks_for_certificates and "tls" in each.path)
    ]
    if kind == ("batch", "Job") and "--secret-name=" in resource.text:
        # Many charts have a Job make their webhook's certificate, with kube-webhook-certgen.
        words = [text for path, text in strings_in(resource.read()) if "args" in path]
        found = (re.fullmatch("--secret-name=(.+)", word) for word in words if "create" in words)
        named += [(_SECRET, each[1]) for each in found if each]
    return named or [(made, name.format(resource.name)) for made, name in _MADE.get(kind, ())]


def _may_name_one(resource: Resource) -> bool:
    is_openshift = any(key.endswith("/serving-cert-secret-name") for key in resource.annotations)
    return is_openshift or resource.group in ("cert-manager.io", "external-secrets.io")
