"""Finds the objects that have to outlive a sync, and that a sync deletes all the same."""

from collections.abc import Iterator

from manifest_fixups import kube
from manifest_fixups._model import Resource
from manifest_fixups.analysis._survey import Survey
from manifest_fixups.kube._apply.removal import goes_with


def wiped_by_each_sync(survey: Survey) -> Iterator[tuple[Resource, str]]:
    """Yield each Namespace, claim or CRD that every sync deletes, with words for what is lost."""
    users = lasting_users(survey)
    for resource in survey:
        handling, lost = survey.handling(resource), goes_with(resource.group_kind)
        is_deleted = handling.turns and (handling.made_anew or handling.deleted_after)
        # A claim that only hooks use, and that is deleted when they succeed, is scratch space.
        is_scratch = resource.kind == "PersistentVolumeClaim" and handling.deleted_after
        if lost and is_deleted and (resource.key in users or not is_scratch):
            yield resource, lost


def lasting_users(survey: Survey) -> dict[int, Resource]:
    """Return, for each hook that alone provides what an ordinary workload names, that workload."""
    users: dict[int, Resource] = {}
    if not any(survey.handling(each).is_hook for each in survey):
        return users
    for workload in survey:
        if not kube.is_workload(workload.group_kind) or survey.handling(workload).is_hook:
            continue
        for reference in (each for each in survey.references(workload) if not each.optional):
            providers = survey.providers(reference)
            if all(survey.handling(p).is_hook and p.kind == reference.kind for p in providers):
                for hook in (each for each in providers if survey.handling(each).turns):
                    users.setdefault(hook.key, workload)
    return users
