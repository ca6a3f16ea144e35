"""Adds the Argo CD annotations with which a first sync succeeds."""

from manifest_fixups import analysis, kube
from manifest_fixups._model import Manifest, Resource, Scopes
from manifest_fixups.transforms.server_side_large import ServerSideLarge

_SKIP_DRY_RUN = "SkipDryRunOnMissingResource"


class SyncPlan:
    """Add the fewest hook, wave and sync-option annotations with which a first sync succeeds.

    What a hook or an early wave needs comes no later than it does, an object waits for a webhook
    that guards it, and a helmfile's `needs` become waves. An object that is too big for client-side
    apply gets ServerSideApply=true. `scopes` says which kinds have a namespace. Run it after the
    steps that set namespaces and names.
    """

    def __init__(self, *, scopes: Scopes | None = None) -> None:
        self._scopes = scopes or Scopes()

    def __call__(self, manifest: Manifest) -> None:
        survey = analysis.Survey(manifest, self._scopes.resolve(manifest))
        hooks = [(each, turn) for each in manifest if (turn := _post_hook_turn(each))]
        for shift in analysis.sync_plan(survey):
            _set_turn(shift.resource, shift.turn)
            manifest.note(shift.resource, f"moved to {shift.turn}, because {shift.reason}")
        _warn_of_overtaking(manifest, hooks)
        for resource in manifest:
            kind, options = resource.group_kind, kube.sync_options(resource.annotations)
            is_decided = any(option.startswith(f"{_SKIP_DRY_RUN}=") for option in options)
            if not (kube.is_built_in(*kind) or kind in survey.definitions or is_decided):
                resource.set_annotation(
                    kube.SYNC_OPTIONS, ",".join([*options, f"{_SKIP_DRY_RUN}=true"])
                )
                manifest.note(
                    resource, "its dry run is skipped, because its CRD is not in the stream"
                )
        ServerSideLarge()(manifest)


def _set_turn(resource: Resource, turn: kube.Turn) -> None:
    before = kube.turn(resource.annotations)
    assert before
    if before.phase != turn.phase:
        # Argo CD's own annotation overrides Helm's, so it has to repeat the other phases.
        old, new = (kube.SYNC_PHASES[each.phase] for each in (before, turn))
        phases = [
            new if each == old else each for each in kube.hook_phases(resource.annotations) or ()
        ]
        resource.set_annotation(kube.ARGOCD_HOOK, ",".join(dict.fromkeys(phases)))
    if before.wave != turn.wave:
        resource.set_annotation(kube.SYNC_WAVE, str(turn.wave))


def _post_hook_turn(resource: Resource) -> kube.Turn | None:
    """Only of a hook that runs in PostSync, whether or not that is its first phase."""
    is_post = "PostSync" in (kube.hook_phases(resource.annotations) or ())
    return kube.turn(resource.annotations) if is_post else None


def _warn_of_overtaking(manifest: Manifest, hooks: list[tuple[Resource, kube.Turn]]) -> None:
    """An object has one wave for all of its phases, so a move in one phase moves it in PostSync."""
    waves = [(each, old, new) for each, old in hooks if (new := _post_hook_turn(each))]
    for hook, old, new in waves:
        if old.wave == new.wave or kube.SYNC_PHASES[old.phase] == "PostSync":
            continue
        for other, was, now in waves:
            if (old.wave < was.wave and new.wave >= now.wave) or (
                old.wave > was.wave and new.wave <= now.wave
            ):
                problem = f"its new wave holds in PostSync too, and changes its order with {other}"
                manifest.warn(f"{problem}; make it one hook for each phase", hook)
                break
