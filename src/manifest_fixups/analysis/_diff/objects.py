"""What the next sync would add, change and prune."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Literal

from manifest_fixups import kube
from manifest_fixups._data import JsonObject, JsonValue, dig
from manifest_fixups._model import Identity, Resource
from manifest_fixups._text import shown_word
from manifest_fixups.analysis._definitions import definitions
from manifest_fixups.analysis._diff.counterparts import counterparts
from manifest_fixups.analysis._diff.fields import as_stored, deltas
from manifest_fixups.analysis._diff.masker import Masker
from manifest_fixups.kube._api import MASK, with_strays_gathered, without_secrets


@dataclass(frozen=True)
class FieldDiff:
    """A field's `old` and `new` value, with None where it is not set and with secrets masked.

    `path` is a JSON Pointer, and `label` names list items by their keys. The server refuses to
    change a field that is `immutable`.
    """

    path: str
    label: str
    old: JsonValue
    new: JsonValue
    immutable: bool = False


@dataclass(frozen=True)
class ObjectDiff:
    """The `action` that a sync takes on the object of this `identity`, and its changed `fields`.

    A removed object is `pruned`, unless it is a hook or has Prune=false.
    """

    identity: Identity
    action: Literal["added", "changed", "removed"]
    fields: tuple[FieldDiff, ...] = ()
    pruned: bool = False

    @property
    def immutable(self) -> bool:
        """Whether the server would refuse the update."""
        return any(field.immutable for field in self.fields)


def diff(old: Iterable[Resource], new: Iterable[Resource]) -> list[ObjectDiff]:
    """How the objects of `new` differ in meaning from those of `old`, sorted by identity."""
    old, new = list(old), list(new)
    masker = cache(lambda: Masker.of_secrets_in([*old, *new]))
    crds = cache(lambda: definitions(new))
    crd_of = cache(lambda kind: crds()[kind].read() if kind in crds() else None)
    found = []
    for identity, was, now in counterparts(old, new):
        if was is None:
            found.append(ObjectDiff(_shown_identity(identity), "added"))
        elif now is None:
            is_hook = kube.hook_phases(was.annotations) is not None
            is_kept = is_hook or "Prune=false" in kube.sync_options(was.annotations)
            found.append(ObjectDiff(_shown_identity(identity), "removed", pruned=not is_kept))
        elif was.text != now.text:
            crd = None if kube.is_built_in(*now.group_kind) else crd_of(now.group_kind)
            if fields := _fields(was, now, crd, masker()):
                found.append(ObjectDiff(_shown_identity(identity), "changed", fields))
    return sorted(
        found,
        key=lambda each: (each.identity.namespace or "", each.identity.kind, each.identity.name),
    )


def _shown_identity(identity: Identity) -> Identity:
    kind, name = (shown_word(identity.kind, each) for each in (identity.kind, identity.name))
    namespace = identity.namespace and shown_word(identity.kind, identity.namespace)
    return identity.replace(kind=kind, name=name, namespace=namespace)


def _fields(
    was: Resource, now: Resource, crd: JsonObject | None, masker: Masker
) -> tuple[FieldDiff, ...]:
    old, new = (as_stored(with_strays_gathered(each.read())) for each in (was, now))
    is_made_anew = kube.hook_phases(now.annotations) is not None or not now.name
    is_made_anew |= {"Replace=true", "Force=true"} <= set(kube.sync_options(now.annotations))
    masked_old, masked_new = without_secrets(old, new)
    fields = []
    for delta in deltas(old, new, crd):
        is_refused = not is_made_anew and kube.is_immutable(old, new, delta.path, crd)
        # The two are paired by identity, so a namespace that differs is a stray one.
        if delta.path == ("metadata", "namespace") or (
            delta.order_alone and (crd or not is_refused)
        ):
            continue
        shown_old = masker.value(_shown(delta.old, dig(masked_old, delta.old_path)))
        shown_new = masker.value(_shown(delta.new, dig(masked_new, delta.path)))
        # A label can hold an item's value. A Secret's has only keys, and "password" may be both.
        label, path = delta.label, delta.path
        if now.kind != "Secret":
            label, path = masker.text(label), tuple(masker.text(str(step)) for step in path)
        fields.append(FieldDiff(kube.pointer(path), label, shown_old, shown_new, is_refused))
    return tuple(fields)


def _shown(value: JsonValue, masked: JsonValue) -> JsonValue:
    """`masked` is None where a mask stands for something that holds the value."""
    return None if value is None else MASK if masked is None else masked
