"""Rules about where objects go."""

from manifest_fixups import kube
from manifest_fixups.analysis import Survey
from manifest_fixups.checks._rule import Problems, rule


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
