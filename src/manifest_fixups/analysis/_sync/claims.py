"""The claims that stay Pending until a pod uses them, and the objects that would."""

from collections import defaultdict
from collections.abc import Iterator

from manifest_fixups import kube
from manifest_fixups._model import Resource
from manifest_fixups.analysis._survey import Survey

_CLAIM = ("", "PersistentVolumeClaim")


def waiting_claims(survey: Survey) -> list[tuple[Resource, list[Resource]]]:
    """Each claim that a sync applies and whose class may wait for a consumer, with its users.

    A class that is not in the stream is taken to wait, as the default classes of the clouds do.
    """
    synced = [each for each in survey if survey.handling(each).turns]
    claims = [each for each in synced if each.group_kind == _CLAIM and _may_wait(survey, each)]
    users: dict[tuple[str | None, str], list[Resource]] = defaultdict(list)
    for each in synced if claims else ():
        if kube.may_hold_pods(each.group_kind) and _starts_a_pod(each):
            for name in _claims_of(survey, each):
                users[survey.namespace_of(each), name].append(each)
    return [(claim, users[survey.namespace_of(claim), claim.name]) for claim in claims]


def _may_wait(survey: Survey, claim: Resource) -> bool:
    spec = kube.mapping_at(survey.body(claim), "spec")
    if spec.get("volumeName") or spec.get("selector") or spec.get("storageClassName") == "":
        return False
    named = [each for each in survey.references(claim) if each.kind == "StorageClass"]
    classes = [survey.body(found) for each in named for found in survey.providers(each)]
    if classes:
        return classes[0].get("volumeBindingMode") == "WaitForFirstConsumer"
    # A volume that several nodes share is in no zone, so its class has no reason to wait.
    return not (named and "ReadWriteMany" in str(spec.get("accessModes")))


def _starts_a_pod(resource: Resource) -> bool:
    is_idle = resource.get("spec", "replicas") == 0 or resource.get("spec", "suspend") is True
    return not is_idle and not resource.kind.startswith("Cron")


def _claims_of(survey: Survey, user: Resource) -> Iterator[str]:
    yield from (each.name for each in survey.references(user) if each.group_kind == _CLAIM)
    # A StatefulSet takes over a claim that has the name which it would give its own.
    spec = kube.mapping_at(survey.body(user), "spec")
    replicas = spec["replicas"] if type(spec.get("replicas")) is int else 1
    for _, name in kube.values_at(spec, ("volumeClaimTemplates", "*", "metadata", "name")):
        yield from (f"{name}-{user.name}-{number}" for number in range(min(replicas, 1000)))
