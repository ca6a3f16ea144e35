"""Well-known kinds, keys and namespaces."""

from collections.abc import Mapping

CRD = ("apiextensions.k8s.io", "CustomResourceDefinition")
NAMESPACE = ("", "Namespace")
API_SERVICE = ("apiregistration.k8s.io", "APIService")
CLUSTER_ROLE_BINDING = ("rbac.authorization.k8s.io", "ClusterRoleBinding")
ROLE_BINDING = ("rbac.authorization.k8s.io", "RoleBinding")
WEBHOOK_CONFIGURATIONS = (
    ("admissionregistration.k8s.io", "MutatingWebhookConfiguration"),
    ("admissionregistration.k8s.io", "ValidatingWebhookConfiguration"),
)

BUILT_IN_NAMESPACES = frozenset(("default", "kube-system", "kube-public", "kube-node-lease"))

INSTANCE_LABEL = "app.kubernetes.io/instance"
TRACKING_ID = "argocd.argoproj.io/tracking-id"
INSTALLATION_ID = "argocd.argoproj.io/installation-id"
SYNC_OPTIONS = "argocd.argoproj.io/sync-options"
SYNC_WAVE = "argocd.argoproj.io/sync-wave"
HOOK_ANNOTATIONS = ("helm.sh/hook", "argocd.argoproj.io/hook")
# Helm 4 puts this on what it gives a post-renderer, and needs it back to name each file.
HELM_FILENAME = "postrenderer.helm.sh/postrender-filename"


def comma_list(text: str) -> list[str]:
    """The entries of an annotation such as the sync options or the hooks."""
    return [entry.strip() for entry in text.split(",") if entry.strip()]


def sync_options(annotations: Mapping[str, str]) -> list[str]:
    return comma_list(annotations.get(SYNC_OPTIONS, ""))
