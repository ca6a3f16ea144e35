"""The rules that only a view of all apps, before and after a change, can apply."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from manifest_fixups import kube
from manifest_fixups._model import Identity
from manifest_fixups.analysis import Survey
from manifest_fixups.checks._rule import Problems, rule


@dataclass(frozen=True)
class AppSurvey(Survey):
    """The survey of one `app`, with the `owners` of its cluster's objects, and those `removed`."""

    app: str = ""
    owners: Mapping[Identity, list[str]] = field(default_factory=dict)
    removed: Collection[Identity] = ()


@rule("shared-object", "error", "drop it from one of them")
def shared_object(survey: Survey) -> Problems:
    """Two apps own one object, so each sync takes it from the other."""
    assert isinstance(survey, AppSurvey)
    # Argo CD marks neither a CRD nor a hook as an app's own to keep.
    for each in (each for each in survey if each.name and each.group_kind != kube.CRD):
        owners = survey.owners.get(each.identity.replace(namespace=survey.namespace_of(each)), [])
        if len(owners) > 1 and not (survey.handling(each).is_hook or each.hooks):
            yield each, f"also belongs to the app {next(o for o in owners if o != survey.app)}"


@rule("removed-in-use", "warning", "keep it, or remove what needs it")
def removed_in_use(survey: Survey) -> Problems:
    """The change removes an object that another still names."""
    assert isinstance(survey, AppSurvey)
    for resource in survey if survey.removed else ():
        for each in survey.references(resource):
            homes = (each.namespace or survey.default_namespace, None)
            is_gone = any(
                Identity(*each.group_kind, ns, each.name) in survey.removed for ns in homes
            )
            if is_gone and not (each.optional or each.kind == "Namespace" or survey.targets(each)):
                problem = f"names {each.kind}/{each.name}, which this change removes"
                yield resource, f"{kube.pointer(each.path)} {problem}", each.path
        home = survey.namespace_of(resource)
        if home and Identity(*kube.NAMESPACE, None, home) in survey.removed:
            yield resource, f"is in the Namespace {home}, which this change removes"


REVIEW_RULES = (shared_object, removed_in_use)
