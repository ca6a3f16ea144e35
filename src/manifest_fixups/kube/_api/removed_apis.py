"""When Kubernetes began to serve an API version, and when it ceased to."""

from __future__ import annotations

_ALL = ()
_FLOW_CONTROL = "flowcontrol.apiserver.k8s.io"
_POLICIES = ("ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding")
# The version, its kinds where not all went, the minor release that removed it, and its successor.
_REMOVED: tuple[tuple[str, tuple[str, ...], int, str | None], ...] = (
    ("extensions/v1beta1", ("DaemonSet", "Deployment", "ReplicaSet"), 16, "apps/v1"),
    ("extensions/v1beta1", ("NetworkPolicy",), 16, "networking.k8s.io/v1"),
    ("extensions/v1beta1", ("PodSecurityPolicy",), 16, None),
    ("extensions/v1beta1", ("Ingress",), 22, "networking.k8s.io/v1"),
    ("apps/v1beta1", _ALL, 16, "v1"),
    ("apps/v1beta2", _ALL, 16, "v1"),
    ("admissionregistration.k8s.io/v1beta1", ("MutatingWebhookConfiguration",), 22, "v1"),
    ("admissionregistration.k8s.io/v1beta1", ("ValidatingWebhookConfiguration",), 22, "v1"),
    ("apiextensions.k8s.io/v1beta1", _ALL, 22, "v1"),
    ("apiregistration.k8s.io/v1beta1", _ALL, 22, "v1"),
    ("authentication.k8s.io/v1beta1", ("TokenReview",), 22, "v1"),
    ("authorization.k8s.io/v1beta1", _ALL, 22, "v1"),
    ("certificates.k8s.io/v1beta1", ("CertificateSigningRequest",), 22, "v1"),
    ("coordination.k8s.io/v1beta1", ("Lease",), 22, "v1"),
    ("networking.k8s.io/v1beta1", ("Ingress", "IngressClass"), 22, "v1"),
    ("rbac.authorization.k8s.io/v1beta1", _ALL, 22, "v1"),
    ("scheduling.k8s.io/v1beta1", ("PriorityClass",), 22, "v1"),
    ("storage.k8s.io/v1beta1", ("CSIDriver", "CSINode", "StorageClass"), 22, "v1"),
    ("storage.k8s.io/v1beta1", ("VolumeAttachment",), 22, "v1"),
    ("autoscaling/v2beta1", _ALL, 25, "v2"),
    ("batch/v1beta1", _ALL, 25, "v1"),
    ("discovery.k8s.io/v1beta1", _ALL, 25, "v1"),
    ("events.k8s.io/v1beta1", _ALL, 25, "v1"),
    ("node.k8s.io/v1beta1", _ALL, 25, "v1"),
    ("policy/v1beta1", ("PodDisruptionBudget",), 25, "v1"),
    ("policy/v1beta1", ("PodSecurityPolicy",), 25, None),
    ("autoscaling/v2beta2", _ALL, 26, "v2"),
    (f"{_FLOW_CONTROL}/v1beta1", _ALL, 26, "v1"),
    ("storage.k8s.io/v1beta1", ("CSIStorageCapacity",), 27, "v1"),
    (f"{_FLOW_CONTROL}/v1beta2", _ALL, 29, "v1"),
    (f"{_FLOW_CONTROL}/v1beta3", _ALL, 32, "v1"),
    ("settings.k8s.io/v1alpha1", _ALL, 20, None),
    ("batch/v2alpha1", _ALL, 21, "v1"),
    ("admissionregistration.k8s.io/v1beta1", _POLICIES, 34, "v1"),
)
# The version, its kinds where not all came together, and the minor release that brought it. The
# table of schemas has this for the releases that it describes.
_ADDED: tuple[tuple[str, tuple[str, ...], int], ...] = (
    ("admissionregistration.k8s.io/v1", _ALL, 16),
    ("apiextensions.k8s.io/v1", _ALL, 16),
    ("autoscaling/v2", _ALL, 23),
    ("batch/v1", ("CronJob",), 21),
    ("certificates.k8s.io/v1", _ALL, 19),
    ("discovery.k8s.io/v1", _ALL, 21),
    ("events.k8s.io/v1", _ALL, 19),
    (f"{_FLOW_CONTROL}/v1", _ALL, 29),
    (f"{_FLOW_CONTROL}/v1beta3", _ALL, 26),
    (f"{_FLOW_CONTROL}/v1beta2", _ALL, 23),
    ("networking.k8s.io/v1", ("Ingress", "IngressClass"), 19),
    ("node.k8s.io/v1", _ALL, 20),
    ("policy/v1", _ALL, 21),
    ("storage.k8s.io/v1", ("CSIDriver",), 18),
    ("storage.k8s.io/v1", ("CSIStorageCapacity",), 24),
)
# Removed versions that charts still render, and the version that has the same fields.
SAME_FIELDS = {
    "apiregistration.k8s.io/v1beta1": "v1",
    "autoscaling/v2beta2": "v2",
    "batch/v1beta1": "v1",
    "policy/v1beta1": "v1",
    "rbac.authorization.k8s.io/v1beta1": "v1",
    "scheduling.k8s.io/v1beta1": "v1",
}


def api_removal(api_version: str, kind: str) -> tuple[int, str | None] | None:
    """Return the minor release that removed `kind` at `api_version`, and what replaces it."""
    for removed, kinds, minor, successor in _REMOVED:
        if removed == api_version and (not kinds or kind in kinds):
            if successor and "/" not in successor:
                successor = f"{api_version.partition('/')[0]}/{successor}"
            return minor, successor
    return None


def first_release(api_version: str, kind: str) -> int:
    """Return the minor release that first served `kind` at `api_version`, or 0 if long ago."""
    added = (m for v, kinds, m in _ADDED if v == api_version and (not kinds or kind in kinds))
    return next(added, 0)
