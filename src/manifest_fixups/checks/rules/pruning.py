"""Rules about what a sync could delete, together with the data that depends on it."""

from manifest_fixups import kube
from manifest_fixups.analysis import Survey
from manifest_fixups.checks._rule import Problems, rule

_TRACKING_LABELS = {kube.INSTANCE_LABEL, "argocd.argoproj.io/instance"}
_PROTECT = "give it Prune=false and Delete=false with a syncOptions step"


@rule("tracked-crd", "hint", "give it Prune=false with a syncOptions step")
def tracked_crd(survey: Survey) -> Problems:
    """Argo CD could take a CRD for the app's own, and so prune it with all its objects."""
    crds = survey.manifest.select(group=kube.CRD[0], kind=kube.CRD[1])
    for crd in crds if survey.applier.tool == "argocd" else ():
        marks = sorted(_TRACKING_LABELS & crd.labels.keys())
        marks += [kube.TRACKING_ID] if kube.TRACKING_ID in crd.annotations else []
        marks += ["a namespace"] if crd.namespace else []
        if_tracked = survey.applier.handling(kube.CRD, crd.annotations, has_namespace=True)
        if marks and if_tracked.pruned:
            yield crd, f"has {marks[0]}, so Argo CD may prune it, with all its objects"


@rule("unprotected-namespace", "hint", _PROTECT)
def unprotected_namespace(survey: Survey) -> Problems:
    """A Namespace would be pruned or deleted with its app."""
    for namespace in survey.namespaces.values() if survey.applier.tool != "kubectl" else ():
        handling = survey.handling(namespace)
        if _is_pruned_unasked(handling) or handling.deleted_with_app:
            yield namespace, "would be pruned or deleted with its app, and all that is in it too"


@rule("half-protected", "hint", _PROTECT)
def half_protected(survey: Survey) -> Problems:
    """A claim is protected from pruning or from the deletion of its app, but not from both."""
    for claim in survey.manifest.select(group="", kind="PersistentVolume*"):
        handling = survey.handling(claim)
        if handling.deleted_with_app and not _is_pruned_unasked(handling):
            yield claim, "is protected from pruning, but is deleted with its app"
        elif _is_pruned_unasked(handling) and not handling.deleted_with_app:
            yield claim, "outlives its app, but is pruned once the stream lacks it"


def _is_pruned_unasked(handling: kube.Handling) -> bool:
    return handling.pruned and not handling.needs_approval
