"""The labels and annotations that Argo CD and Helm act on."""

from collections.abc import Iterable, Mapping

INSTANCE_LABEL = "app.kubernetes.io/instance"
TRACKING_ID = "argocd.argoproj.io/tracking-id"
INSTALLATION_ID = "argocd.argoproj.io/installation-id"
SYNC_OPTIONS = "argocd.argoproj.io/sync-options"
SYNC_WAVE = "argocd.argoproj.io/sync-wave"
HELM_HOOK = "helm.sh/hook"
ARGOCD_HOOK = "argocd.argoproj.io/hook"
HOOK_WEIGHT = "helm.sh/hook-weight"
HELM_DELETE_POLICY = "helm.sh/hook-delete-policy"
ARGOCD_DELETE_POLICY = "argocd.argoproj.io/hook-delete-policy"
RESOURCE_POLICY = "helm.sh/resource-policy"
# Helm 4 puts this on what it gives a post-renderer, and needs it back to name each file.
HELM_FILENAME = "postrenderer.helm.sh/postrender-filename"
_DELETE_POLICIES = {
    "before-hook-creation": "BeforeHookCreation",
    "hook-succeeded": "HookSucceeded",
    "hook-failed": "HookFailed",
}


def is_local_config(annotations: Mapping[str, str]) -> bool:
    """Say whether an object is only for KRM functions, so that kustomize and kpt drop it."""
    return annotations.get("config.kubernetes.io/local-config", "false") != "false"


def comma_list(text: str) -> list[str]:
    """Return the entries in the `text` of an annotation such as the sync options or the hooks."""
    return [entry.strip() for entry in text.split(",") if entry.strip()]


def sync_options(annotations: Mapping[str, str]) -> list[str]:
    """Return the Argo CD sync options among an object's `annotations`, such as "Prune=false"."""
    return comma_list(annotations.get(SYNC_OPTIONS, ""))


def option_values(options: Iterable[str]) -> dict[str, str]:
    return dict(option.partition("=")[::2] for option in options)


def is_kept_by_helm(annotations: Mapping[str, str]) -> bool:
    return annotations.get(RESOURCE_POLICY, "").strip().lower() == "keep"


def delete_policies(annotations: Mapping[str, str], helm_alone: bool = False) -> set[str]:
    """Return a hook's delete policies, in Argo CD's spelling. Unknown ones count for nothing."""
    helms = comma_list(annotations.get(HELM_DELETE_POLICY, ""))
    argos = comma_list(annotations.get(ARGOCD_DELETE_POLICY, ""))
    return {
        argo
        for helm, argo in _DELETE_POLICIES.items()
        if helm in helms or (argo in argos and not helm_alone)
    }


def with_sync_option(annotations: Mapping[str, str], option: str) -> str | None:
    """Return the sync options with `option` added. None if they give its key a value already."""
    options = sync_options(annotations)
    is_decided = option.partition("=")[0] in option_values(options)
    return None if is_decided else ",".join([*options, option])


def without_protection(annotations: Mapping[str, str]) -> dict[str, str]:
    """Return the annotations without those that keep Argo CD or Helm from deleting the object."""
    kept = {key: value for key, value in annotations.items() if key != RESOURCE_POLICY}
    options = [
        option
        for option in sync_options(annotations)
        if not option.startswith(("Prune=", "Delete="))
    ]
    if options:
        return kept | {SYNC_OPTIONS: ",".join(options)}
    kept.pop(SYNC_OPTIONS, None)
    return kept
