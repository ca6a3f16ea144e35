"""Adds the Argo CD annotations with which a first sync succeeds."""

from collections.abc import Iterable

from manifest_fixups import analysis, kube
from manifest_fixups._model import Manifest, Resource, Scopes
from manifest_fixups.analysis._sync.storage import wiped_by_each_sync
from manifest_fixups.kube._apply.annotations import (
    HELM_DELETE_POLICY,
    HELM_HOOK,
    HOOK_WEIGHT,
    with_sync_option,
)
from manifest_fixups.kube._apply.turns import POST, annotations_for_turn
from manifest_fixups.options import as_tuple
from manifest_fixups.transforms.sync import ServerSideLarge

_SKIP_DRY_RUN = "SkipDryRunOnMissingResource"


class SyncPlan:
    """Add the hook, wave and sync-option annotations with which a first sync by Argo CD succeeds.

    What a hook or an early wave needs comes no later than it does, an object waits for a webhook
    that guards it, and a helmfile's `needs` become waves. A claim, a Namespace or a CRD that is
    a Helm hook becomes an ordinary object. An object that is too big for client-side apply gets
    ServerSideApply=true. Run it after the steps that set namespaces and names.

    Args:
        scopes: Says which kinds have a namespace.
        sync_options: The Application's own. No object is given an option that the app has.
    """

    def __init__(self, *, scopes: Scopes | None = None, sync_options: Iterable[str] = ()) -> None:
        self._scopes = scopes or Scopes()
        self._applier = kube.Applier("argocd", as_tuple(sync_options))

    def __call__(self, manifest: Manifest) -> None:
        scopes = self._scopes.resolve(manifest)
        survey = analysis.Survey(manifest, scopes, applier=self._applier)
        if hooks := [pair for pair in wiped_by_each_sync(survey) if pair[0].hooks]:
            for hook, lost in hooks:
                _make_ordinary(manifest, hook, lost)
            survey = analysis.Survey(manifest, scopes, applier=self._applier)
        shifts = analysis.sync_plan(survey)
        for shift in shifts:
            resource = shift.resource
            for key, value in annotations_for_turn(resource.annotations, shift.turn).items():
                resource.set_annotation(key, value)
            manifest.note(resource, f"moved to {shift.turn}, because {shift.reason}")
        _refuse_overtaking(survey, shifts)
        if not self._applier.has(_SKIP_DRY_RUN):
            for resource in manifest:
                kind = resource.group_kind
                if not (kube.is_built_in(*kind) or kind in survey.definitions):
                    _skip_dry_run(manifest, resource)
        ServerSideLarge(sync_options=self._applier.sync_options)(manifest)


def _make_ordinary(manifest: Manifest, hook: Resource, lost: str) -> None:
    """Turn a Helm hook that holds data into an ordinary object, which Argo CD never deletes."""
    problem = f"each sync would delete it, and {lost} with it"
    if kube.ARGOCD_HOOK in hook.annotations:
        raise hook.error(f"is a hook, so {problem}; remove its annotation {kube.ARGOCD_HOOK}")
    for key in (HELM_HOOK, HOOK_WEIGHT, HELM_DELETE_POLICY):
        hook.remove_annotation(key)
    # Helm leaves a hook behind when its release is uninstalled.
    for option in ("Prune=false", "Delete=false"):
        if options := with_sync_option(hook.annotations, option):
            hook.set_annotation(kube.SYNC_OPTIONS, options)
    manifest.note(hook, f"is no hook any more, because {problem}")


def _skip_dry_run(manifest: Manifest, resource: Resource) -> None:
    if options := with_sync_option(resource.annotations, f"{_SKIP_DRY_RUN}=true"):
        resource.set_annotation(kube.SYNC_OPTIONS, options)
        manifest.note(resource, "its dry run is skipped, because its CRD is not in the stream")


def _refuse_overtaking(survey: analysis.Survey, shifts: list[analysis.Shift]) -> None:
    """Fail if the plan reorders the PostSync hooks: an object has one wave for all its phases."""
    moved = {shift.resource.key: shift.turn for shift in shifts}
    waves = []
    for resource in survey:
        turns = survey.handling(resource).turns
        if turns and turns[-1].phase == POST:
            new = moved.get(resource.key, turns[0])
            if len(turns) > 1 or new.phase == POST:
                waves.append((resource, turns[0], new))
    for hook, old, new in waves:
        if old.wave == new.wave or old.phase == POST:
            continue
        for other, was, now in waves:
            falls_behind = old.wave < was.wave and new.wave >= now.wave
            overtakes = old.wave > was.wave and new.wave <= now.wave
            if falls_behind or overtakes:
                problem = f"its new wave holds in PostSync too, and changes its order with {other}"
                raise hook.error(f"{problem}; make it one hook for each phase")
