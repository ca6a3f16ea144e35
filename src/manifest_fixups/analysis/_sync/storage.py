"""Claims that wait for a pod, and objects that a hook would delete at each sync."""

from collections import defaultdict
from collections.abc import Iterator

from manifest_fixups import kube
from manifest_fixups._model import Resource
from manifest_fixups.analysis._survey import Survey
from manifest_fixups.kube._apply.removal import deleted_with

_CLAIM = ("", "PersistentVolumeClaim")


def waiting_claims(survey: Survey) -> list[tuple[Resource, list[Resource]]]:
    """Return each applied claim whose class may wait for a pod, with the workloads that use it.

    A class that is not in the stream is taken to wait, as the default classes of the clouds do.
    """
    synced = [resource for resource in survey if survey.handling(resource).turns]
    claims = [
        resource
        for resource in synced
        if resource.group_kind == _CLAIM and _may_wait(survey, resource)
    ]
    users: dict[tuple[str | None, str], list[Resource]] = defaultdict(list)
    if claims:
        for obj in synced:
            if kube.may_hold_pods(obj.group_kind) and _starts_a_pod(obj):
                for name in _claims_of(survey, obj):
                    users[survey.namespace_of(obj), name].append(obj)
    return [(claim, users[survey.namespace_of(claim), claim.name]) for claim in claims]


def _may_wait(survey: Survey, claim: Resource) -> bool:
    spec = kube.mapping_at(survey.body(claim), "spec")
    if spec.get("volumeName") or spec.get("selector") or spec.get("storageClassName") == "":
        return False
    named = [
        reference for reference in survey.references(claim) if reference.kind == "StorageClass"
    ]
    classes = [survey.body(found) for reference in named for found in survey.providers(reference)]
    if classes:
        return classes[0].get("volumeBindingMode") == "WaitForFirstConsumer"
    # A volume that several nodes share is in no zone, so its class has no reason to wait.
    return not (named and "ReadWriteMany" in str(spec.get("accessModes")))


def _starts_a_pod(resource: Resource) -> bool:
    is_idle = resource.get("spec", "replicas") == 0 or resource.get("spec", "suspend") is True
    return not is_idle and not resource.kind.startswith("Cron")


def _claims_of(survey: Survey, user: Resource) -> Iterator[str]:
    yield from (
        reference.name for reference in survey.references(user) if reference.group_kind == _CLAIM
    )
    # A StatefulSet takes over a claim that has the name which it would give its own.
    spec = kube.mapping_at(survey.body(user), "spec")
    replicas = spec["replicas"] if type(spec.get("replicas")) is int else 1
    for _, name in kube.values_at(spec, ("volumeClaimTemplates", "*", "metadata", "name")):
        yield from (f"{name}-{user.name}-{number}" for number in range(min(replicas, 1000)))


def wiped_by_each_sync(survey: Survey) -> Iterator[tuple[Resource, str]]:
    """Yield each Namespace, claim or CRD that every sync deletes, with words for what is lost."""
    users = lasting_users(survey)
    for resource in survey:
        handling, lost = survey.handling(resource), deleted_with(resource.group_kind)
        is_deleted = handling.turns and (handling.made_anew or handling.deleted_after)
        # A claim that only hooks use, and that is deleted when they succeed, is scratch space.
        is_scratch = resource.kind == "PersistentVolumeClaim" and handling.deleted_after
        if lost and is_deleted and (resource.key in users or not is_scratch):
            yield resource, lost


def lasting_users(survey: Survey) -> dict[int, Resource]:
    """Return, for each hook that alone provides what an ordinary workload names, that workload."""
    users: dict[int, Resource] = {}
    if not any(survey.handling(resource).is_hook for resource in survey):
        return users
    for workload in survey:
        if not kube.is_workload(workload.group_kind) or survey.handling(workload).is_hook:
            continue
        for reference in (
            reference for reference in survey.references(workload) if not reference.optional
        ):
            providers = survey.providers(reference)
            if all(survey.handling(p).is_hook and p.kind == reference.kind for p in providers):
                for hook in (provider for provider in providers if survey.handling(provider).turns):
                    users.setdefault(hook.key, workload)
    return users
