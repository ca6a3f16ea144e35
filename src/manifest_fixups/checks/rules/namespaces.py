"""Rules about where objects go, and what a sync could delete with them."""

from manifest_fixups import kube
from manifest_fixups._model import Resource
from manifest_fixups.analysis import Survey
from manifest_fixups.checks._rule import Problems, rule
from manifest_fixups.kube._apply.annotations import option_values, sync_options

_TRACKING_LABELS = {kube.INSTANCE_LABEL, "argocd.argoproj.io/instance"}
_PROTECT = "give it Prune=false and Delete=false with a syncOptions step"


@rule("missing-namespace", "error", "fix it with -n NS")
def missing_namespace(survey: Survey) -> Problems:
    """A namespaced object has no namespace, and the sync supplies none."""
    for resource in survey.manifest:
        is_namespaced = survey.scopes[resource.group_kind].cluster is False
        if is_namespaced and not survey.namespace_of(resource):
            yield resource, "is namespaced, and has no namespace"


@rule("reference-without-namespace", "error", "fix it with -n NS")
def reference_without_namespace(survey: Survey) -> Problems:
    """A ClusterRoleBinding's subject, or the Service of a webhook, has no namespace."""
    for resource in survey.manifest:
        if first := next((r for r in survey.references(resource) if r.lacks_namespace), None):
            yield resource, f"refers to a {first.kind} without its namespace", first.path[:-1]


@rule("undeclared-namespace", "hint", "add it with --create-namespaces, unless it exists")
def undeclared_namespace(survey: Survey) -> Problems:
    """An object is in a namespace that the stream does not declare."""
    settled = {*survey.known_namespaces, *kube.BUILT_IN_NAMESPACES}
    if survey.default_namespace and survey.applier.has("CreateNamespace"):
        settled.add(survey.default_namespace)
    for resource in survey.manifest:
        name = survey.namespace_of(resource)
        if name and name not in settled and not kube.is_placeholder(name):
            settled.add(name)
            yield resource, f"is in the namespace {name!r}, which the stream does not declare"


@rule("unknown-scope", "hint", "pass --cluster-scoped, --namespaced or --scopes")
def unknown_scope(survey: Survey) -> Problems:
    """Nothing says whether a kind has a namespace."""
    unknown = {kind for kind, scope in survey.scopes.items() if scope.cluster is None}
    for resource in survey.manifest:
        if resource.group_kind in unknown and "." in resource.group:
            unknown.remove(resource.group_kind)
            yield resource, f"the scope of {kube.kind_name(resource.group_kind)} is unknown"


@rule("tracked-crd", "hint", "give it Prune=false with a syncOptions step")
def tracked_crd(survey: Survey) -> Problems:
    """Argo CD could take a CRD for the app's own, and so prune it with all its objects."""
    if not survey.applier.traits.tracks_objects:
        return
    for crd in survey.manifest.select(group=kube.CRD[0], kind=kube.CRD[1]):
        marks = sorted(_TRACKING_LABELS & crd.labels.keys())
        marks += [kube.TRACKING_ID] if kube.TRACKING_ID in crd.annotations else []
        marks += ["a namespace"] if crd.namespace else []
        if_tracked = survey.applier.handling(kube.CRD, crd.annotations, has_namespace=True)
        if marks and if_tracked.pruned:
            yield crd, f"has {marks[0]}, so Argo CD may prune it, with all its objects"


@rule("unprotected-namespace", "hint", _PROTECT)
def unprotected_namespace(survey: Survey) -> Problems:
    """A Namespace would be pruned or deleted with its app."""
    if not survey.applier.traits.reads_annotations:
        return
    for namespace in survey.namespaces.values():
        if _is_pruned_unasked(survey.handling(namespace)) or _is_deleted_unasked(survey, namespace):
            yield namespace, "would be pruned or deleted with its app, and all that is in it too"


@rule("half-protected", "hint", _PROTECT)
def half_protected(survey: Survey) -> Problems:
    """A claim is protected from pruning or from the deletion of its app, but not from both."""
    for claim in survey.manifest.select(group="", kind="PersistentVolume*"):
        is_pruned = _is_pruned_unasked(survey.handling(claim))
        is_deleted = _is_deleted_unasked(survey, claim)
        if is_deleted and not is_pruned:
            yield claim, "is protected from pruning, but is deleted with its app"
        elif is_pruned and not is_deleted:
            yield claim, "outlives its app, but is pruned once the stream lacks it"


def _is_pruned_unasked(handling: kube.Handling) -> bool:
    return handling.pruned and not handling.needs_approval


def _is_deleted_unasked(survey: Survey, resource: Resource) -> bool:
    options = option_values([*survey.applier.sync_options, *sync_options(resource.annotations)])
    waits = survey.applier.traits.tracks_objects and options.get("Delete") == "confirm"
    return survey.handling(resource).deleted_with_app and not waits
