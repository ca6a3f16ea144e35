"""What a sync makes of an object that has changed or gone, under one way of applying."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from manifest_fixups import kube
from manifest_fixups._data import JsonObject, JsonPath, mapping_at
from manifest_fixups._model import Resource
from manifest_fixups.analysis._objects import handling_of
from manifest_fixups.kube._apply.removal import deleted_by_scaling, deleted_with, remark_on_removal
from manifest_fixups.kube._apply.turns import PRE
from manifest_fixups.kube._validate.updates import surprises, update_problems

_ONLY_AT_INSTALL = "an upgrade does not apply it"
_KEYS_STAY = "a key removed from stringData stays in the cluster until the Secret is replaced"


class Outcome(NamedTuple):
    """What a sync does to one object. ObjectDiff describes the fields."""

    pruned: bool = False
    refusal: str | None = None
    made_anew: bool = False
    loses: str | None = None
    remarks: tuple[str, ...] = ()


def of_removal(was: Resource, twin: Resource | None, applier: kube.Applier) -> Outcome:
    """Return what a sync does to an object that the stream no longer has.

    `twin` has the same identity in the new stream, but only one of the two is a hook.
    """
    before = handling_of(was, applier)
    loses = deleted_with(was.group_kind, lambda: was.get("spec"))
    if twin and applier.traits.tracks_objects:
        after = handling_of(twin, applier, live=was)
        if after.left_alone or after.turns:
            return Outcome(made_anew=after.made_anew, loses=loses if after.made_anew else None)
    elif twin and (after := handling_of(twin, applier)).is_hook and not after.is_applied_once:
        # Helm asks the live object whether to keep it, and by then an early hook has replaced that.
        if after.turn and after.turn.phase == PRE:
            before = handling_of(was, applier, live=twin)
        if not before.pruned and after.made_anew:
            return Outcome(made_anew=True, loses=loses)
    if not before.pruned:
        return Outcome()
    remarks = ["the sync waits for someone to confirm that"] if before.needs_approval else []
    if not loses and (remark := remark_on_removal(was.group_kind, was.read)):
        remarks.append(remark)
    return Outcome(pruned=True, loses=loses, remarks=tuple(remarks))


def of_addition(now: Resource, twin: Resource | None, applier: kube.Applier) -> Outcome:
    """Return what a sync does with an object that is new in the stream.

    `twin` had the same identity in the last sync, but only one of the two is a hook.
    """
    handling = handling_of(now, applier)
    if handling.turns and handling.is_applied_once:
        return Outcome(remarks=(_ONLY_AT_INSTALL,))
    return Outcome(refusal=handling.refusal_after(handling_of(twin, applier)) if twin else None)


def of_update(
    old: JsonObject,
    new: JsonObject,
    crd: JsonObject | None,
    before: kube.Handling,
    handling: kube.Handling,
    lingering: Collection[str],
    cluster: kube.Cluster,
) -> tuple[Outcome, list[JsonPath]]:
    """Return what a sync does to a changed object, and the paths that the server refuses.

    `lingering` has the keys of a Secret that the update leaves in the cluster.
    """
    if not handling.turns:
        return Outcome(remarks=("a sync does not apply it",)), []
    if handling.is_applied_once:
        return Outcome(remarks=(_ONLY_AT_INSTALL,)), []
    if handling.refuses_any and (clash := handling.refusal_after(before)):
        return Outcome(refusal=clash), []
    if handling.forced and handling.method == "server-side":
        return Outcome(refusal="server-side apply refuses Force=true"), []
    if lingering:
        kept = {key: value for key, value in mapping_at(old, "data").items() if key in lingering}
        new = new | {"data": kept | mapping_at(new, "data")}
    problems = (
        [] if handling.made_anew else update_problems(old, new, crd, handling.method, cluster)
    )
    paths = [problem.path for problem in problems]
    if handling.made_anew or (problems and handling.remade_if_refused):
        loses = deleted_with(kube.group_kind(old), lambda: old.get("spec"))
        return Outcome(made_anew=True, loses=loses), paths
    if problems:
        refusal = f"{kube.pointer(problems[0].path)} {problems[0].message}"
        return Outcome(refusal=refusal), paths
    loses = deleted_by_scaling(
        kube.group_kind(new), *(mapping_at(body, "spec") for body in (old, new))
    )
    remarks = tuple(dict.fromkeys(surprises(old, new, handling.method)))
    return Outcome(loses=loses, remarks=(*remarks, _KEYS_STAY) if lingering else remarks), []


def beside_the_others(
    outcome: Outcome, was: Resource, loses_its_home: bool, retained: Collection[str]
) -> Outcome:
    """Correct a removal's outcome for a deleted Namespace, and for `retained` volumes."""
    if loses_its_home and not outcome.pruned and not was.hooks:
        loses = deleted_with(was.group_kind, lambda: was.get("spec"))
        outcome = Outcome(pruned=True, loses=loses, remarks=("it is deleted with its Namespace",))
    is_a_claim = was.group_kind == ("", "PersistentVolumeClaim")
    if outcome.loses and is_a_claim and str(was.get("spec", "volumeName")) in retained:
        remark = "its volume keeps the data, but binds no new claim until it is released by hand"
        return outcome._replace(loses=None, remarks=(*outcome.remarks, remark))
    return outcome


def retained_volumes(resources: Iterable[Resource]) -> set[str]:
    volumes = (
        resource for resource in resources if resource.group_kind == ("", "PersistentVolume")
    )
    # Retain is the default for a volume that is written out.
    policy = ("spec", "persistentVolumeReclaimPolicy")
    return {volume.name for volume in volumes if volume.get(*policy) in (None, "Retain")}
