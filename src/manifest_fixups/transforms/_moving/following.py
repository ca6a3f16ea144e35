"""Updates the rest of a stream when objects move or are renamed, and finds what is left."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from manifest_fixups import analysis, kube
from manifest_fixups._data import JsonObject, JsonValue, dig
from manifest_fixups._model import Manifest, Resource
from manifest_fixups._yaml.searches import may_mention
from manifest_fixups.kube._api.kinds import is_known_cluster_scoped
from manifest_fixups.kube._apply.annotations import comma_list
from manifest_fixups.kube._pods.texts import has_encoded_texts
from manifest_fixups.kube._references.custom_kinds import IMPLIED_NAMES
from manifest_fixups.transforms._moving.mentions import Mentions
from manifest_fixups.transforms._moving.moves import Moves, Place
from manifest_fixups.transforms._moving.questions import Question, refuse_undecided

if TYPE_CHECKING:
    from manifest_fixups.transforms._moving.leftovers import Leftover

NO_ADDRESSES = "manifest-fixups/no-addresses"
_SEALED_SECRET = ("bitnami.com", "SealedSecret")


class Following:
    """Records `moves`, and updates the rest of the stream to match them.

    Args:
        mentions: What to do with a word that may or may not be a former name.
        shared: For a copy that lives beside its original, the places that may call the original.
    """

    def __init__(self, mentions: Mentions | None, shared: Sequence[str] | None = None) -> None:
        self.moves, self._mentions, self._shared = Moves(), mentions or Mentions(), shared
        # These fields cannot work any more, unless a later step replaces the value that they had.
        self._broken: list[tuple[Question, JsonValue]] = []

    def update_references(self, manifest: Manifest) -> None:
        """Update each reference, address and setting that certainly names what has moved."""
        if not self.moves:
            return
        from manifest_fixups.transforms._moving.in_text import TextUpdater

        moves, texts = self.moves, TextUpdater(manifest, self.moves)
        names = {name for _, name in moves.places} | moves.namespaces.keys() | texts.derived.words
        for resource in manifest:
            kind = resource.group_kind
            if kind == _SEALED_SECRET:
                self._check_seal(resource)
            if not (kind in IMPLIED_NAMES or _may_hold(resource, names)):
                continue
            changes, before = self._changes(resource), resource.text
            # A CRD's descriptions are full of examples, and reading one is slow.
            if changes or kind != kube.CRD or any(map(str(resource.annotations).count, names)):
                with resource.edit() as body:
                    self._point(manifest, resource, body, changes)
                    self._keep_implied_name(manifest, resource, body)
                    settled = {reference.path for reference, _ in changes}
                    texts.update(manifest, resource, _searched_part(resource, body), settled)
            if resource.text != before and moves.namespaces and self._shared is None:
                _warn_if_cluster_wide(manifest, resource)

    def finish(self, manifest: Manifest) -> None:
        """Carry out the user's decisions about what is left, and fail on whatever has none."""
        refuse_undecided(self.open_questions(manifest))

    def open_questions(self, manifest: Manifest) -> list[Question]:
        """Carry out the user's decisions about what is left, and return whatever has none."""
        if not self.moves:
            return []
        from manifest_fixups.transforms._moving.leftovers import Leftovers

        present = {resource.key for resource in manifest}
        questions = [
            question
            for question, value in self._broken
            if question.resource.key in present and question.resource.get(*question.path) == value
            if not question.is_listed(self._mentions.keep)
        ]
        leftovers = Leftovers(manifest, self.moves)
        for resource in (resource for resource in manifest if _may_hold(resource, leftovers.words)):
            if resource.group_kind == kube.CRD:
                body = {"kind": resource.kind, "metadata": resource.get("metadata")}
            else:
                body = resource.read()
            if found := [*leftovers.in_object(resource, body), *leftovers.in_keys(body)]:
                with resource.edit() as body:
                    questions += self._decide(manifest, resource, body, found)
        return questions

    def _decide(
        self, manifest: Manifest, holder: Resource, body: JsonObject, found: list[Leftover]
    ) -> Iterator[Question]:
        annotated = comma_list(holder.annotations.get(NO_ADDRESSES, ""))
        for text, in_text in groupby(found, lambda leftover: leftover.text):
            if kube.pointer(text.path) in annotated:
                continue
            edits = {}
            for leftover in in_text:
                is_shared = leftover.calls and self._shared is not None
                key = "previewShare" if is_shared else "keepMentions"
                question = Question.about(holder, text, leftover.reason, key)
                decision = self._decision(question)
                if decision == "update" and leftover.new and text.sort != "binary":
                    edits[leftover.start] = leftover.start, leftover.end, leftover.new
                elif decision != "keep":
                    yield question
            if edits:
                text.set(body, text.replaced(sorted(edits.values())).value)
                manifest.note(holder, f"{kube.pointer(text.path)} is updated, as was decided")

    def _decision(self, question: Question) -> str:
        decision = question.decision(self._mentions)
        if question.key != "previewShare":
            return decision
        # A copy that calls its original needs a decision of its own.
        if question.is_listed(self._shared or ()):
            return "keep"
        return "update" if decision == "update" else "fail"

    def _changes(self, holder: Resource) -> list[tuple[kube.Reference, Place]]:
        moves = self.moves
        home = moves.former_place(holder)[0]
        changes: list[tuple[kube.Reference, Place]] = []
        for named in analysis.references_of(holder):
            if named.group_kind == kube.NAMESPACE:
                if named.name in moves.namespaces and (
                    named.name in moves.emptied or named.name == home
                ):
                    changes.append((named, (None, moves.namespaces[named.name])))
                continue
            is_at_home = named.is_local and named.namespace and named.namespace == holder.namespace
            looked_in = home if is_at_home else named.namespace
            if place := moves.new_place(named.group_kind, looked_in, named.name):
                changes.append((named, (place[0] or named.namespace, place[1])))
            elif holder.kind == "RoleBinding" and named.namespace == home and home in moves.emptied:
                # The pods of an account in the binding's own namespace have moved too.
                changes.append((named, (holder.namespace, named.name)))
        # A webhook's own pods write the Secret from which cert-manager injects their authority.
        homes = {old.namespace: new[0] for old, new in changes if old.kind == "Service"}
        changed = {reference.path for reference, _ in changes}
        changes += [
            (reference, (homes[reference.namespace], reference.name))
            for reference in (analysis.references_of(holder) if homes else ())
            if "inject-ca-from" in str(reference.path[-1]) and reference.namespace in homes
            if reference.path not in changed
        ]
        return [
            (change, place) for change, place in changes if place != (change.namespace, change.name)
        ]

    def _point(
        self,
        manifest: Manifest,
        holder: Resource,
        body: JsonObject,
        changes: list[tuple[kube.Reference, Place]],
    ) -> None:
        for change, (namespace, name) in changes:
            if change.point_to(body, name=name, namespace=namespace):
                manifest.note(holder, f"its reference to a {change.kind} is updated")
            elif not (change.optional or change.is_guess):
                reason = (
                    f"cannot reach its {change.kind} in another namespace; move both, or neither"
                )
                question = Question(holder, change.path, reason, "keepMentions")
                self._broken.append((question, dig(body, change.path)))

    def _check_seal(self, sealed: Resource) -> None:
        """Note a SealedSecret that is encrypted for the namespace or the name that it has left."""
        namespace, name = self.moves.former_place(sealed)
        is_cluster_wide, is_namespace_wide = (
            sealed.annotations.get(f"sealedsecrets.bitnami.com/{scope}-wide") == "true"
            for scope in ("cluster", "namespace")
        )
        is_renamed = name != sealed.name and not is_namespace_wide
        if (is_renamed or namespace != sealed.namespace) and not is_cluster_wide:
            former = "name" if is_renamed else "namespace"
            reason = f"opens only under its former {former}; keep it only if you seal it again"
            path = ("spec", "encryptedData")
            if not any(question.resource is sealed for question, _ in self._broken):
                question = Question(sealed, path, reason, "keepMentions")
                self._broken.append((question, sealed.get(*path)))

    def _keep_implied_name(self, manifest: Manifest, holder: Resource, body: JsonObject) -> None:
        if holder.group_kind not in IMPLIED_NAMES:
            return
        field, kind, spelling = IMPLIED_NAMES[holder.group_kind]
        home, former = self.moves.former_place(holder)
        implied = spelling.format(former)
        _, name = self.moves.new_place(kind, home, implied) or (home, implied)
        spec = kube.mapping_at(body, "spec")
        if not spec.get(field) and name != spelling.format(holder.name):
            body["spec"] = spec | {field: name}
            manifest.note(holder, f"{field} is set, since its {kind[1]} no longer has its name")


def _may_hold(resource: Resource, words: set[str]) -> bool:
    return has_encoded_texts(resource.group_kind) or may_mention(resource.text, words)


def _searched_part(resource: Resource, body: JsonObject) -> JsonObject:
    return {"metadata": body["metadata"]} if resource.group_kind == kube.CRD else body


def _warn_if_cluster_wide(manifest: Manifest, resource: Resource) -> None:
    if is_known_cluster_scoped(resource.group_kind) and resource.group_kind != kube.NAMESPACE:
        problem = "now points to the new namespace, and so replaces the one that the cluster has"
        manifest.warn(f"{problem}; for a copy beside the original, use --preview", resource)
