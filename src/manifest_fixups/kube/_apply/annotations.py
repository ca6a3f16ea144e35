"""The labels and annotations that Argo CD and Helm act on."""

from collections.abc import Mapping

INSTANCE_LABEL = "app.kubernetes.io/instance"
TRACKING_ID = "argocd.argoproj.io/tracking-id"
INSTALLATION_ID = "argocd.argoproj.io/installation-id"
SYNC_OPTIONS = "argocd.argoproj.io/sync-options"
SYNC_WAVE = "argocd.argoproj.io/sync-wave"
HELM_HOOK = "helm.sh/hook"
ARGOCD_HOOK = "argocd.argoproj.io/hook"
# Helm 4 puts this on what it gives a post-renderer, and needs it back to name each file.
HELM_FILENAME = "postrenderer.helm.sh/postrender-filename"


def is_local_config(annotations: Mapping[str, str]) -> bool:
    """kustomize and kpt hand such an object to functions, and leave it out of their output."""
    return annotations.get("config.kubernetes.io/local-config", "false") != "false"


def comma_list(text: str) -> list[str]:
    """The entries in the `text` of an annotation such as the sync options or the hooks."""
    return [entry.strip() for entry in text.split(",") if entry.strip()]


def sync_options(annotations: Mapping[str, str]) -> list[str]:
    """The Argo CD sync options among an object's `annotations`, such as "Prune=false"."""
    return comma_list(annotations.get(SYNC_OPTIONS, ""))
