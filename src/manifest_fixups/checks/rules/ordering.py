"""Rules about what comes too late, so that a first sync fails or hangs."""

from manifest_fixups import analysis, kube
from manifest_fixups._model import Resource
from manifest_fixups.analysis import Survey
from manifest_fixups.analysis._sync.storage import waiting_claims
from manifest_fixups.checks._rule import Fault, Problems, rule

_Place = tuple[kube.Turn, tuple[int, str, int]]


@rule("ahead-of-definition", "error", "fix it with --order definitions")
def ahead_of_definition(survey: Survey) -> Problems:
    """kubectl or Helm applies an object before its Namespace or its CRD."""
    traits = survey.applier.traits
    if traits.brings_definitions_forward:
        return
    places = _places(survey)
    for resource in (resource for resource in survey if resource.key in places):
        namespace = survey.namespace_of(resource) or ""
        home = None if namespace in kube.BUILT_IN_NAMESPACES else survey.namespaces.get(namespace)
        for needed in filter(None, (home, survey.definitions.get(resource.group_kind))):
            if needed.key not in places:
                continue
            if not traits.keeps_stream_order:
                yield from _under_helm(survey, resource, needed)
            elif places[resource.key] < places[needed.key]:
                yield resource, f"comes before {needed}, which it needs"


def _under_helm(survey: Survey, resource: Resource, needed: Resource) -> Problems:
    if resource.origin.release != needed.origin.release:
        return
    own, its = survey.handling(resource), survey.handling(needed)
    is_in_crds_folder = its.is_applied_once and not its.is_hook
    if needed.group_kind == kube.NAMESPACE:
        is_early = own.turns[0] < its.turns[0] and not own.skips_install
        if is_early and needed.name != survey.default_namespace:
            problem = f"is a hook that runs before {needed}, which it needs"
            yield Fault(resource, problem, remedy="create the namespace outside the release")
    # Helm looks up the kinds of all ordinary objects before it runs a hook or applies anything.
    elif not is_in_crds_folder and not (own.is_hook and its.turns[0] < own.turns[0]):
        problem = f"needs {needed}, which Helm has not yet created when it looks up the kind"
        yield Fault(resource, problem, remedy="move the CRD to the chart's crds/ folder")


@rule("needed-earlier", "warning", "fix it with --sync-plan")
def needed_earlier(survey: Survey) -> Problems:
    """A first sync waits for an object that needs a later one. A doubtful need is a hint."""
    places, said = _places(survey), set()
    needs = [(need, _is_fatal(survey, places, need)) for need in analysis.unmet_needs(survey)]
    for need, is_fatal in sorted(needs, key=lambda pair: not pair[1]):
        if need.resource.key not in said:
            said.add(need.resource.key)
            late = "is not ready by then" if need.guard else "is applied later"
            outcome = ", so a first sync cannot succeed" if is_fatal else ""
            problem = f"needs {need.needed}, which {need.reason} and which {late}{outcome}"
            can_be_planned = survey.applier.traits.has_waves and need.is_for_the_plan
            remedy = None if can_be_planned else "have that applied earlier"
            yield Fault(need.resource, problem, (), None if is_fatal else "hint", remedy)


def _is_fatal(survey: Survey, places: dict[int, _Place], need: analysis.Need) -> bool:
    if survey.handling(need.resource).skips_install:
        return False
    if need.guard:
        return places[need.guard.key] < places[need.resource.key]
    return need.is_certain and survey.is_awaited(need.resource)


@rule("unbound-claim", "warning", "fix it with --sync-plan")
def unbound_claim(survey: Survey) -> Problems:
    """The sync waits for a claim that stays Pending until a pod uses it, and none does by then."""
    for claim, users in waiting_claims(survey):
        turn = survey.handling(claim).turns[0]
        first = min(users, key=lambda user: survey.handling(user).turns[0], default=None)
        if not survey.is_awaited(claim) or (first and survey.handling(first).turns[0] <= turn):
            continue
        why = f"{first}, its first user, comes later" if first else "no pod of the stream uses it"
        problem = f"is waited for, but {why}, so a first sync hangs if its class waits for a pod"
        can_be_planned = first and survey.handling(first).turns[0].phase == turn.phase
        remedy = None if can_be_planned else "give it a class that binds at once, or a user"
        yield Fault(claim, problem, remedy=remedy)


@rule("never-healthy", "warning", "put it in the last wave, after every hook")
def never_healthy(survey: Survey) -> Problems:
    """The sync waits for a suspended Job or a paused Deployment, which has no end."""
    switches = {("batch", "Job"): "suspend", ("apps", "Deployment"): "paused"}
    for resource in (resource for resource in survey if resource.group_kind in switches):
        switch = switches[resource.group_kind]
        if resource.get("spec", switch) is True and survey.is_awaited(resource):
            problem = f"has {switch}: true, and the sync waits for it to be healthy"
            yield resource, problem, ("spec", switch)


def _places(survey: Survey) -> dict[int, _Place]:
    """Return each object's place in the order of applying, by its key."""
    return {
        resource.key: (
            turn,
            survey.applier.place_in_step(resource.group_kind, resource.name, position),
        )
        for position, resource in enumerate(survey)
        if (turn := survey.handling(resource).turn)
    }
