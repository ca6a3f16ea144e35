"""Rules about what this way of applying refuses, although the object is valid."""

from manifest_fixups import kube
from manifest_fixups.analysis import Survey
from manifest_fixups.analysis._sizes import MARGIN, json_size, room_in_annotations
from manifest_fixups.checks._rule import Fault, Problems, Severity, fix_with, rule
from manifest_fixups.checks.rules.server import problems_of_sort
from manifest_fixups.kube._apply.misspelt import ignored_annotations
from manifest_fixups.kube._apply.turns import HOOK_NAMES
from manifest_fixups.kube._validate.updates import cleared_by_null


@rule("too-large", "warning", "fix it with --server-side-large")
def too_large(survey: Survey) -> Problems:
    """An object is too big for client-side apply. With known sync options this is an error."""
    has_options = survey.applier.traits.reads_annotations
    # Whoever has said nothing of the sync options may well apply on the server's side.
    is_known = bool(survey.applier.sync_options) or not has_options
    remedy = None if has_options else "use kubectl apply --server-side"
    for resource in survey:
        handling = survey.handling(resource)
        if not (handling.turns and handling.method == "client-side"):
            continue
        if (excess := json_size(survey.body(resource)) - room_in_annotations(resource)) > -MARGIN:
            severity: Severity = "error" if is_known and excess > 0 else "warning"
            yield Fault(resource, "is too big for client-side apply", (), severity, remedy)


@rule("generated-name", "error", "give it a name, or make it a hook")
def generated_name(survey: Survey) -> Problems:
    """An object has only a `generateName`, where it is applied or deleted by its name."""
    for resource in (resource for resource in survey if not resource.name):
        handling = survey.handling(resource)
        is_created = handling.is_hook or handling.method == "replace"
        needs_a_name = handling.needs_a_name or not is_created
        if resource.get("metadata", "generateName") and handling.turns and needs_a_name:
            problem = "has a generateName and no name, so it cannot be applied"
            remedy = None if survey.applier.traits.has_waves else "give it a name"
            yield Fault(resource, problem, ("metadata", "generateName"), remedy=remedy)


@rule("forced-server-side", "error", "remove Force=true, or add Replace=true")
def forced_server_side(survey: Survey) -> Problems:
    """An object has Force=true and is applied on the server, a pair that Argo CD refuses."""
    for resource in survey:
        handling = survey.handling(resource)
        if handling.turns and handling.forced and handling.method == "server-side":
            problem = "has Force=true, which Argo CD refuses under server-side apply"
            yield resource, problem, ("metadata", "annotations", kube.SYNC_OPTIONS)


@rule("repeated-item", "error", "remove one, since server-side apply refuses this")
def repeated_item(survey: Survey) -> Problems:
    """Two items of a list have one key. It is a hint where the object is applied client-side."""
    for resource, message, path in problems_of_sort(survey, "repeated"):
        handling = survey.handling(resource)
        is_refused = handling.turns and handling.method == "server-side"
        yield Fault(resource, message, path, None if is_refused else "hint")


@rule("null-field", "error", fix_with("a patch"))
def null_field(survey: Survey) -> Problems:
    """Server-side apply refuses a null. One that only a later update fails on is a warning."""
    for resource in (resource for resource in survey if not survey.handling(resource).made_anew):
        for problem in cleared_by_null(survey.body(resource)):
            words = f"{kube.pointer(problem.path)} {problem.message}, so the next sync fails"
            yield Fault(resource, words, problem.path, "warning")
    for resource, message, path in problems_of_sort(survey, "null"):
        if survey.handling(resource).method == "server-side":
            yield resource, message, path


@rule("unknown-hook", "warning", "fix its spelling, or remove the annotation")
def unknown_hook(survey: Survey) -> Problems:
    """An object is marked as a hook of no known type, so it is never applied."""
    for resource in survey:
        handling = survey.handling(resource)
        if handling.is_hook and not handling.turns and HOOK_NAMES.isdisjoint(resource.hooks):
            problem = "is a hook of no known type, so it is never applied"
            yield resource, problem, ("metadata", "annotations")


@rule("ignored-annotation", "warning", "fix its spelling")
def ignored_annotation(survey: Survey) -> Problems:
    """An annotation for Argo CD or Helm is misspelt, so it has no effect."""
    for resource in survey:
        for key, words in ignored_annotations(resource.annotations):
            if not kube.is_placeholder(resource.annotations[key]):
                problem = f"the annotation {key} {words}, and so has no effect"
                yield resource, problem, ("metadata", "annotations", key)


@rule("excluded-kind", "hint", "take its kind out of resource.exclusions in argocd-cm")
def excluded_kind(survey: Survey) -> Problems:
    """Argo CD's stock configuration ignores Endpoints, EndpointSlices and Leases."""
    for resource in survey:
        if survey.handling(resource).left_alone and not resource.hooks:
            yield resource, "is of a kind that Argo CD does not apply by default"


@rule("delete-hook", "hint", "for kubectl, leave it out with --hooks install")
def delete_hook(survey: Survey) -> Problems:
    """A hook is for deletion only. With `--applied-by kubectl`, which runs it, it is a warning."""
    severity: Severity = "hint" if survey.applier.traits.reads_annotations else "warning"
    argocd = kube.Applier()
    for resource in (resource for resource in survey if resource.hooks):
        if argocd.handling(resource.group_kind, resource.annotations).is_for_removal:
            problem = "is a delete or rollback hook, which kubectl apply would run at install"
            yield Fault(resource, problem, (), severity)
