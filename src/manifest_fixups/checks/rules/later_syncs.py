"""Rules about the harm that comes after a first sync has succeeded."""

import base64
from collections.abc import Iterator

from manifest_fixups import kube
from manifest_fixups._data import dig
from manifest_fixups._model import Resource
from manifest_fixups.analysis import Survey
from manifest_fixups.analysis._sync.storage import lasting_users, wiped_by_each_sync
from manifest_fixups.checks._rule import Fault, Problems, fix_with, rule
from manifest_fixups.kube._apply.drift import DiffMode, drifting_fields
from manifest_fixups.kube._apply.removal import deleted_with
from manifest_fixups.kube._validate.updates import lost_by_replacing

_CA_BUNDLES = {
    **dict.fromkeys(kube.WEBHOOK_CONFIGURATIONS, "webhooks/*/clientConfig/caBundle"),
    kube.CRD: "spec/conversion/webhook/clientConfig/caBundle",
    ("apiregistration.k8s.io", "APIService"): "spec/caBundle",
}


@rule("drift", "warning", fix_with("a patch"))
def drift(survey: Survey) -> Problems:
    """The server stores a field otherwise than it is rendered, so the app stays OutOfSync."""
    for resource in survey:
        handling, body = survey.handling(resource), survey.body(resource)
        if not (handling.is_compared and body):
            continue
        mode: DiffMode = "merge" if handling.method == "server-side" else "client"
        mode = "server" if survey.applier.has("ServerSideDiff") else mode
        if found := list(drifting_fields(body, survey.definition_of(resource), mode)):
            path, words, remedy = found[0]
            more = f" ({len(found) - 1} more fields are like it)" if len(found) > 1 else ""
            problem = f"{kube.pointer(path)} {words}, so the app stays OutOfSync"
            yield Fault(resource, problem, path, remedy=remedy, detail=more)


@rule("placeholder-ca-bundle", "hint", "remove the field with a patch step")
def placeholder_ca_bundle(survey: Survey) -> Problems:
    """A `caBundle` is no certificate, so each sync would write over the one that is injected."""
    for resource in (resource for resource in survey if resource.group_kind in _CA_BUNDLES):
        pattern = _CA_BUNDLES[resource.group_kind].split("/")
        for path, value in kube.values_at(survey.body(resource), pattern):
            if value and isinstance(value, str) and not _may_be_a_certificate(value):
                yield resource, f"{kube.pointer(path)} is no certificate", path


def _may_be_a_certificate(value: str) -> bool:
    try:
        text = base64.b64decode(value).decode(errors="replace")
    except ValueError:
        return True  # That is invalid-type's finding, unless it is a vault's placeholder.
    return "-----BEGIN CERTIFICATE-----" in text or any(map(kube.is_placeholder, (value, text)))


@rule("job-runs-again", "warning", "remove ttlSecondsAfterFinished, or make the Job a hook")
def job_runs_again(survey: Survey) -> Problems:
    """A Job that is no hook deletes itself, so it is missing and the next sync runs it again."""
    path = ("spec", "ttlSecondsAfterFinished")
    for job in survey.manifest.select(group="batch", kind="Job"):
        handling = survey.handling(job)
        is_meant_to_rerun = handling.made_anew or job.hooks
        if handling.turns and not is_meant_to_rerun and dig(survey.body(job), path) is not None:
            yield job, "deletes itself when it has ended, so the next sync runs it again", path


@rule("autoscaled-replicas", "warning", "remove spec.replicas with a patch step")
def autoscaled_replicas(survey: Survey) -> Problems:
    """A workload sets its replicas although an autoscaler does, so each sync undoes the scaling."""
    path = ("spec", "replicas")
    for scaler in survey.manifest.select(kind=["HorizontalPodAutoscaler", "ScaledObject"]):
        spec = kube.mapping_at(survey.body(scaler), "spec")
        bounds = {repr(spec.get("minReplicas", 1)), repr(spec.get("maxReplicas"))}
        for target in _scaled_by(survey, scaler):
            replicas = dig(survey.body(target), path)
            if replicas is not None and bounds != {repr(replicas)}:
                yield target, f"sets its replicas, so each sync overrules {scaler}", path


def _scaled_by(survey: Survey, scaler: Resource) -> Iterator[Resource]:
    for reference in survey.references(scaler):
        if "scaleTargetRef" in reference.path:
            yield from (
                provider
                for provider in survey.providers(reference)
                if survey.handling(provider).turns
            )


@rule("wiped-at-sync", "warning", "make it an ordinary object, without Replace=true and Force=true")
def wiped_at_sync(survey: Survey) -> Problems:
    """A Namespace, a claim or a CRD is recreated by each sync, as a hook is, and loses its data."""
    for resource, lost in wiped_by_each_sync(survey):
        yield resource, f"is deleted by each sync, and {lost} is deleted with it"


@rule("replace-refused", "warning", "use ServerSideApply=true in place of Replace=true")
def replace_refused(survey: Survey) -> Problems:
    """A Job, a Pod or a claim has Replace=true, on which every sync but the first fails."""
    if survey.applier.has("ApplyOutOfSyncOnly"):
        return
    for resource in (resource for resource in survey if kube.is_built_in(*resource.group_kind)):
        handling = survey.handling(resource)
        if (
            handling.method == "replace"
            and handling.stays
            and not handling.made_anew
            and resource.name
        ):
            for problem in lost_by_replacing(survey.body(resource)):
                yield (
                    resource,
                    f"{kube.pointer(problem.path)} {problem.message}, so later syncs fail",
                )


@rule("hook-left-behind", "warning", "add the delete policy before-hook-creation")
def hook_left_behind(survey: Survey) -> Problems:
    """Nothing deletes a hook, so the next upgrade by Helm 3 fails to create it."""
    for hook in survey:
        handling = survey.handling(hook)
        if handling.refuses_any and handling.refusal_after(handling):
            remedy = "make it an ordinary object" if hook.group_kind == kube.CRD else None
            problem = "is a hook that nothing deletes, so a later upgrade by Helm 3 fails on it"
            yield Fault(hook, problem, remedy=remedy)


@rule("hook-in-use", "warning", "make it an ordinary object")
def hook_in_use(survey: Survey) -> Problems:
    """A workload needs a hook that a sync deletes. If it is only recreated, this is a hint."""
    users = lasting_users(survey)
    for hook in (
        resource
        for resource in survey
        if resource.key in users and not deleted_with(resource.group_kind)
    ):
        handling, user = survey.handling(hook), users[hook.key]
        if handling.deleted_after:
            yield hook, f"is a hook that is deleted when it has succeeded, but {user} needs it"
        elif handling.made_anew:
            yield Fault(
                hook, f"is a hook that each sync recreates, while {user} uses it", (), "hint"
            )
