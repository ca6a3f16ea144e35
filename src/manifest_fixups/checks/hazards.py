"""Hints about what the server accepts, but what stalls a sync or does harm."""

import base64

from manifest_fixups import kube
from manifest_fixups.analysis import Survey
from manifest_fixups.checks._rule import Problems, rule

_BROUGHT_BY_CLUSTERS = {
    "ServiceAccount": ("default",),
    "ConfigMap": ("kube-root-ca.crt", "openshift-service-ca.crt"),
    "Service": ("kubernetes",),
    "ClusterRole": ("cluster-admin", "admin", "edit", "view"),
    "Role": ("extension-apiserver-authentication-reader",),
}
_CA_BUNDLES = {
    **dict.fromkeys(kube.WEBHOOK_CONFIGURATIONS, "webhooks/*/clientConfig/caBundle"),
    kube.CRD: "spec/conversion/webhook/clientConfig/caBundle",
    ("apiregistration.k8s.io", "APIService"): "spec/caBundle",
}


@rule("dangling-reference", "hint", "add it, or make sure that the cluster has it")
def dangling_reference(survey: Survey) -> Problems:
    """An object needs another that the stream neither holds nor makes."""
    for resource in survey:
        said = set()
        for each in survey.references(resource):
            if _must_be_in_the_stream(each) and not survey.providers(each):
                if (key := (each.kind, each.namespace, each.name)) not in said:
                    problem = f"names a {each.kind} that the stream neither holds nor makes"
                    yield resource, f"{kube.pointer(each.path)} {problem}", each.path
                said.add(key)


def _must_be_in_the_stream(reference: kube.Reference) -> bool:
    return not (
        reference.optional
        or reference.is_guess
        or reference.kind in ("Namespace", "PriorityLevelConfiguration")
        or reference.kind.endswith("Class")
        or reference.name in _BROUGHT_BY_CLUSTERS.get(reference.kind, ())
        or reference.name.startswith("system:")
        or (reference.namespace == "kube-system" and not reference.is_local)
        or kube.is_placeholder(f"{reference.name}{reference.namespace}")
    )


@rule("placeholder-ca-bundle", "hint", "remove the field with a patch step")
def placeholder_ca_bundle(survey: Survey) -> Problems:
    """A `caBundle` is no certificate, so each sync would write over the one that is injected."""
    for resource in (each for each in survey if each.group_kind in _CA_BUNDLES):
        pattern = _CA_BUNDLES[resource.group_kind].split("/")
        for path, value in kube.values_at(survey.body(resource), pattern):
            if value and isinstance(value, str) and not _may_be_a_certificate(value):
                yield resource, f"{kube.pointer(path)} is no certificate", path


def _may_be_a_certificate(value: str) -> bool:
    try:
        text = base64.b64decode(value).decode(errors="replace")
    except ValueError:
        return True  # That is invalid-type's finding, unless it is a vault's placeholder.
    return "-----BEGIN CERTIFICATE-----" in text or any(map(kube.is_placeholder, (value, text)))
