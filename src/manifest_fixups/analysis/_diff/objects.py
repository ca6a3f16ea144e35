"""What the next sync would add, change and prune."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal

from manifest_fixups import kube
from manifest_fixups._data import JsonObject, JsonPath, JsonValue, dig
from manifest_fixups._model import Identity, Resource, Scopes
from manifest_fixups._text import shown_word
from manifest_fixups.analysis._diff.counterparts import Place, counterparts, renames
from manifest_fixups.analysis._diff.fields import Delta, deltas
from manifest_fixups.analysis._diff.held_values import clashes
from manifest_fixups.analysis._diff.images import ImageChange, image_changes, joined
from manifest_fixups.analysis._diff.masker import Masker
from manifest_fixups.analysis._diff.outcomes import (
    beside_the_others,
    of_addition,
    of_removal,
    of_update,
    retained_volumes,
)
from manifest_fixups.analysis._objects import definitions, handling_of
from manifest_fixups.kube._api.secrets import (
    MASK,
    MASK_CHANGED,
    secret_as_stored,
    with_strays_gathered,
    without_secrets,
)
from manifest_fixups.kube._apply.applier import Tool
from manifest_fixups.kube._credentials import mask_credentials
from manifest_fixups.kube._validate.updates import lingering_keys, overlap
from manifest_fixups.options import as_tuple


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
    _images: tuple[ImageChange, ...] = field(default=(), repr=False, compare=False)


@dataclass(frozen=True)
class ObjectDiff:
    """What a sync does to one object.

    Args:
        identity: The object's.
        action: What has happened to it in the stream.
        fields: Those that have changed.
        pruned: It was removed, and the sync deletes it.
        refusal: Why this way of applying fails, if it does.
        made_anew: The sync deletes it and creates it again.
        loses: Words for the data that is lost when it is pruned or recreated, if any does.
        remarks: What else a reviewer should know.
        body: The whole of one that was added, with secrets masked.
        renamed_from: For one that was added, the name of a removed one whose place it takes. Its
            `fields` are then those in which the two differ.
    """

    identity: Identity
    action: Literal["added", "changed", "removed"]
    fields: tuple[FieldDiff, ...] = ()
    pruned: bool = False
    refusal: str | None = None
    made_anew: bool = False
    loses: str | None = None
    remarks: tuple[str, ...] = ()
    body: JsonObject | None = None
    renamed_from: str | None = None

    @property
    def immutable(self) -> bool:
        """Whether the server refuses to update it in place.

        The sync then fails with a `refusal`, unless the object is `made_anew` instead.
        """
        return self.refusal is not None or any(field.immutable for field in self.fields)

    @property
    def images(self) -> list[ImageChange]:
        """The images that an added or changed object replaces or brings in, as (old, new).

        One of the two is None where an image has no counterpart.
        """
        if self.body and not self.renamed_from:
            return [(None, image) for image in kube.images(self.body)]
        return joined(change for changed in self.fields for change in changed._images)


def diff(
    old: Iterable[Resource],
    new: Iterable[Resource],
    *,
    namespace: str | None = None,
    applied_by: Tool = "argocd",
    sync_options: Iterable[str] = (),
    crds: Iterable[Resource] = (),
    kube_version: str | None = None,
    feature_gates: Mapping[str, bool] | None = None,
) -> list[ObjectDiff]:
    """Return how two renders differ in meaning, and what a sync makes of that, sorted by identity.

    Args:
        old: The render that the cluster has.
        new: The one that is to be synced.
        namespace: The one that the sync supplies where an object has none.
        applied_by: Who applies it.
        sync_options: The Application's own, such as "ServerSideApply=true".
        crds: CRDs that the cluster has, beside those in `new`.
        kube_version: The cluster's version, by default 1.34.
        feature_gates: Those that the cluster has switched on or off.
    """
    old, new, applier = list(old), list(new), kube.Applier(applied_by, as_tuple(sync_options))
    masker = cache(lambda: Masker.of_secrets_in([*old, *new]))
    crds = list(crds)
    place = _supplying(namespace, [*old, *new, *crds]) if namespace else None
    places = (place, place) if place else None
    cluster = kube.Cluster.of(kube_version, feature_gates)
    return compare(old, new, applier, cluster, masker, lambda: definitions([*new, *crds]), places)


def _supplying(namespace: str, resources: list[Resource]) -> Place:
    kube.require_namespace(namespace)
    scopes = Scopes().resolve(resources)
    return lambda resource: (
        None if scopes[resource.group_kind].cluster else resource.namespace or namespace
    )


def compare(
    old: Iterable[Resource],
    new: Iterable[Resource],
    applier: kube.Applier,
    cluster: kube.Cluster,
    masker: Callable[[], Masker],
    crds: Callable[[], Mapping[kube.Kind, Resource]],
    places: tuple[Place, Place] | None = None,
) -> list[ObjectDiff]:
    """Return how two renders differ. `places` say in which namespace each side's objects end up."""
    known = cache(crds)
    crd_of = cache(lambda kind: known()[kind].read() if kind in known() else None)
    pairs = list(counterparts(old, new, applier, places))
    added = {identity: now for identity, was, now in pairs if now and not was}
    gone = {identity: was for identity, was, now in pairs if was and not now}
    had = {identity: was for identity, was, _ in pairs if was}
    former = renames(gone, added)
    emptied = {
        resource.name
        for key, resource in gone.items()
        if resource.group_kind == kube.NAMESPACE
        and of_removal(resource, added.get(key), applier).loses
    }
    retained = retained_volumes(latest for _, was, now in pairs if (latest := now or was))
    refusals = {_shown_identity(key): why for key, why in clashes(pairs, applier).items()}
    found = []
    for identity, was, now in pairs:
        shown = _shown_identity(identity)
        if was and now and was.text != now.text:
            crd = None if kube.is_built_in(*now.group_kind) else crd_of(now.group_kind)
            found += _changed(shown, was, now, crd, applier, cluster, masker())
        elif was and not now:
            outcome = of_removal(was, added.get(identity), applier)
            outcome = beside_the_others(outcome, was, identity.namespace in emptied, retained)
            found.append(ObjectDiff(shown, "removed", **outcome._asdict()))
        elif now and not was:
            entry = _added(shown, now, gone.get(former.get(identity, identity)), masker())
            outcome = of_addition(now, had.get(identity), applier)
            found.append(replace(entry, **outcome._asdict()))
    for index, change in enumerate(found):
        if change.identity in refusals and not change.refusal:
            found[index] = replace(change, refusal=masker().text(refusals[change.identity]))
    return sorted(
        found,
        key=lambda change: (
            change.identity.namespace or "",
            change.identity.kind,
            change.identity.name,
        ),
    )


def _shown_identity(identity: Identity) -> Identity:
    kind, name = (shown_word(identity.kind, word) for word in (identity.kind, identity.name))
    namespace = identity.namespace and shown_word(identity.kind, identity.namespace)
    return identity.replace(kind=kind, name=name, namespace=namespace)


def _added(identity: Identity, now: Resource, was: Resource | None, masker: Masker) -> ObjectDiff:
    """Describe a new object. `was` is a removed one that it may be the renamed form of."""
    new = _stored(now)
    masked = masker.value(mask_credentials(without_secrets(None, new)[1], masker.spans))
    found = ObjectDiff(identity, "added", body=masked)
    if was is None or was.name == now.name:
        return found
    old = _stored(was)
    own = (("metadata", "name"), ("metadata", "namespace"))
    changes = [delta for delta in deltas(old, new, None) if delta.path not in own]
    fields = _fields(old, new, changes, [], masker)
    return replace(found, fields=fields, renamed_from=shown_word(was.kind, was.name))


def _stored(resource: Resource) -> JsonObject:
    return secret_as_stored(with_strays_gathered(resource.read()))


def _changed(
    identity: Identity,
    was: Resource,
    now: Resource,
    crd: JsonObject | None,
    applier: kube.Applier,
    cluster: kube.Cluster,
    masker: Masker,
) -> list[ObjectDiff]:
    old, new = _stored(was), _stored(now)
    # The two are paired by identity, so a namespace that differs is a stray one.
    changes = [d for d in deltas(old, new, crd) if d.path != ("metadata", "namespace")]
    if not changes:
        return []
    before, after = handling_of(was, applier), handling_of(now, applier, live=was)
    is_secret = now.group_kind == ("", "Secret")
    lingering = lingering_keys(was.read(), now.read(), after.method) if is_secret else set()
    outcome, refused = of_update(old, new, crd, before, after, lingering, cluster)
    fields = _fields(old, new, changes, refused, masker)
    if outcome.refusal:
        outcome = outcome._replace(refusal=masker.text(outcome.refusal))
    return [ObjectDiff(identity, "changed", fields, **outcome._asdict())] if fields else []


def _fields(
    old: JsonObject, new: JsonObject, changes: list[Delta], refused: list[JsonPath], masker: Masker
) -> tuple[FieldDiff, ...]:
    masked_old, masked_new = (
        mask_credentials(body, masker.spans) for body in without_secrets(old, new)
    )
    old_images, new_images = kube.image_fields(masked_old), kube.image_fields(masked_new)
    fields = []
    for delta in changes:
        is_refused = any(overlap(path, delta.path) for path in refused)
        if delta.order_alone and not is_refused:
            continue
        shown_old = masker.value(_shown(delta.old, dig(masked_old, delta.old_path)))
        shown_new = masker.value(_shown(delta.new, dig(masked_new, delta.path)))
        if shown_old == shown_new == MASK and not delta.order_alone:
            shown_new = MASK_CHANGED
        # A label can hold an item's value. A Secret's has only keys, and "password" may be both.
        label, path = delta.label, delta.path
        if new.get("kind") != "Secret":
            label, path = masker.text(label), tuple(masker.text(str(step)) for step in path)
        images = tuple(
            (former and masker.text(former), later and masker.text(later))
            for former, later in image_changes(delta, old_images, new_images)
        )
        fields.append(
            FieldDiff(kube.pointer(path), label, shown_old, shown_new, is_refused, images)
        )
    return tuple(fields)


def _shown(value: JsonValue, masked: JsonValue) -> JsonValue:
    """Return the `masked` form of a value, or the mask if its whole parent is masked."""
    return None if value is None else MASK if masked is None else masked
