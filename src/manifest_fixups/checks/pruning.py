"""Rules about what Argo CD could delete, together with everything that depends on it."""

from manifest_fixups import kube
from manifest_fixups.analysis import Survey
from manifest_fixups.checks._rule import Problems, rule

_TRACKING_LABELS = {kube.INSTANCE_LABEL, "argocd.argoproj.io/instance"}


@rule("tracked-crd", "warning", "give it Prune=false with a syncOptions step")
def tracked_crd(survey: Survey) -> Problems:
    """Argo CD would track a CRD, and so could prune it with all its objects."""
    for crd in survey.manifest.select(group=kube.CRD[0], kind=kube.CRD[1]):
        marks = [
            *sorted(_TRACKING_LABELS & crd.labels.keys()),
            *{kube.TRACKING_ID} & crd.annotations.keys(),
        ]
        marks += ["a namespace"] if crd.namespace else []
        if marks and "Prune=false" not in kube.sync_options(crd.annotations):
            yield crd, f"has {marks[0]}, so Argo CD may prune it, with all its objects"


@rule(
    "unprotected-namespace",
    "warning",
    "give it Prune=false and Delete=false with a syncOptions step",
)
def unprotected_namespace(survey: Survey) -> Problems:
    """A Namespace would be pruned or deleted with its app."""
    for namespace in survey.namespaces.values():
        options = kube.sync_options(namespace.annotations)
        kept = namespace.annotations.get("helm.sh/resource-policy") == "keep"
        guarded = {
            option.partition("=")[0]
            for option in options
            if option.endswith(("=false", "=confirm"))
        }
        if "Prune" not in guarded or not (kept or "Delete" in guarded):
            yield namespace, "would be pruned or deleted with its app, and all that is in it too"
