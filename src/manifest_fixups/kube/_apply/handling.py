"""What becomes of one object when its stream is applied."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from manifest_fixups.kube._api.kinds import Kind
from manifest_fixups.kube._apply.turns import Turn

# Helm 3 merges three ways as client-side apply does, but keeps the last version in its release.
Method: TypeAlias = Literal["client-side", "server-side", "three-way", "replace"]


@dataclass(frozen=True)
class Handling:
    """What becomes of one object when its stream is applied.

    Args:
        turns: Each phase and wave in which it is applied, and none if no sync applies it.
        method: How it reaches the server.
        is_hook: It runs in its phases, and is no lasting part of the app.
        is_awaited_as_hook: Its wave does not end until it has succeeded.
        made_anew: Every later sync deletes it and creates it again.
        deleted_after: It is deleted once the sync has succeeded.
        forced: It has Force=true, which server-side apply refuses.
        remade_if_refused: Where the server refuses an update, it is deleted and created instead.
        is_applied_once: Only an install applies it, and an upgrade does not.
        is_compared: The app counts as out of sync while the live object differs from it.
        pruned: It is deleted once the stream no longer has it.
        deleted_with_app: It is deleted when the app is.
        needs_approval: Pruning it waits for a person's approval.
        left_alone: It is neither applied nor pruned.
        is_for_removal: It is a hook for deletion or rollback only.
        needs_a_name: It is a hook that fails with only a `generateName`, as other objects do.
        is_foreign: The release does not own it, although a sync has created it.
        refuses_foreign: Applying it fails if the cluster has a foreign object of its name.
        refuses_any: Applying it fails if the cluster has any object of its name.
        skips_install: Only an upgrade applies it, and an install does not.
    """

    turns: tuple[Turn, ...]
    method: Method
    is_hook: bool = False
    is_awaited_as_hook: bool = False
    made_anew: bool = False
    deleted_after: bool = False
    forced: bool = False
    remade_if_refused: bool = False
    is_applied_once: bool = False
    is_compared: bool = False
    pruned: bool = False
    deleted_with_app: bool = False
    needs_approval: bool = False
    left_alone: bool = False
    is_for_removal: bool = False
    needs_a_name: bool = False
    is_foreign: bool = False
    refuses_foreign: bool = False
    refuses_any: bool = False
    skips_install: bool = False

    @property
    def turn(self) -> Turn | None:
        """When a sync first applies it, if it ever does."""
        return self.turns[0] if self.turns else None

    @property
    def stays(self) -> bool:
        """Whether the cluster has it once a sync has succeeded."""
        return bool(self.turns) and not self.deleted_after

    def shares_phase_with(self, other: "Handling") -> bool:
        """Say whether one sync, install or upgrade applies it in a phase of the `other`."""
        is_apart = (self.is_applied_once and other.skips_install) or (
            other.is_applied_once and self.skips_install
        )
        phases = {turn.phase for turn in self.turns}
        return not is_apart and any(turn.phase in phases for turn in other.turns)

    def refusal_after(self, before: "Handling") -> str | None:
        """Return why applying fails if the last sync handled an object of that name as `before`."""
        if not before.stays:
            return None
        if self.refuses_any:
            return "it exists already, and Helm 3 can only create a hook"
        if self.refuses_foreign and before.is_foreign:
            return "it exists already, and Helm adopts nothing that a hook or crds/ has created"
        return None


class Traits(NamedTuple):
    """How the programs that apply a stream differ, beyond their `Handling` of each object."""

    # It runs hooks at their events, and honours the annotations that keep an object.
    reads_annotations: bool = False
    # It applies objects in sync waves, and waits for the health of each wave.
    has_waves: bool = False
    # It applies objects in the order of the stream, so a script can apply them wave by wave.
    keeps_stream_order: bool = False
    # It runs one hook after another, so two hooks may have one name.
    runs_hooks_singly: bool = False
    # It applies a Namespace or a CRD no later than the first object that needs it.
    brings_definitions_forward: bool = False
    # It takes any object with its label or annotation for its own, and compares it with the stream.
    tracks_objects: bool = False
    # It has the server refuse an unknown field, with any method of applying.
    refuses_unknown_fields: bool = False


class Subject(NamedTuple):
    """What decides an object's `Handling`. These are the arguments of `Applier.handling`."""

    kind: Kind
    annotations: Mapping[str, str]
    has_name: bool
    has_namespace: bool
    template: str | None
    live_annotations: Mapping[str, str]
