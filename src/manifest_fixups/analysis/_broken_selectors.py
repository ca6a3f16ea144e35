"""Finds the selectors in a stream that a change of one label has cut off from their objects."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import TypeAlias

from manifest_fixups._model.manifest import Manifest
from manifest_fixups._model.resource import Resource
from manifest_fixups.analysis._references import partial_body
from manifest_fixups.kube import Kind, Requirement, label_references, selector_requirements
from manifest_fixups.kube._kinds import parse_kind
from manifest_fixups.kube._label_selectors import all_hold
from manifest_fixups.kube._links import Link
from manifest_fixups.kube._references import links_of, steps_of

# Each object whose label was changed, with the labels that it had before.
Relabelled: TypeAlias = list[tuple[Resource, Mapping[str, str]]]

# These look beyond their own namespace only where they have a namespaceSelector.
_LOCAL = ("Service", "PodDisruptionBudget", "NetworkPolicy", "ServiceMonitor", "PodMonitor")
_WORD = r"([\w.-]+)"
# In `matchLabels` the value follows its key like this. In `matchExpressions` it does not.
_WRITTEN_VALUE = re.compile(rf"""["']?: +["']?{_WORD}""")


def cut_off_selectors(
    manifest: Manifest, key: str, relabelled: Relabelled
) -> Iterator[tuple[Resource, Resource]]:
    """Each object in `manifest` whose selector has lost a match, with the object that it lost.

    `relabelled` pairs each object whose label `key` was changed with the labels that it had.
    """
    by_kind: dict[Kind, Relabelled] = {}
    for entry in relabelled:
        by_kind.setdefault(entry[0].group_kind, []).append(entry)
    targets = {kind: _Targets(key, entries) for kind, entries in by_kind.items()}
    for owner in manifest:
        if not (selectors := _label_links(owner.group_kind)):
            continue
        links = [
            link
            for link, kind, field in selectors
            if kind in targets and targets[kind].may_be_selected_in(owner.text, field)
        ]
        for each in label_references(partial_body(owner, links)) if links else ():
            requirements = selector_requirements(each.selector)
            selected = targets.get((each.group, each.kind))
            uses_key = any(requirement.key == key for requirement in requirements)
            if selected and uses_key and (lost := selected.first_cut_off(owner, requirements)):
                yield owner, lost


@cache
def _label_links(kind: Kind) -> list[tuple[Link, Kind, str]]:
    """The kind's selectors, each with the kind that it selects and the name of its field."""
    return [
        (link, parse_kind(link.kind), [step for step in steps_of(link) if step != "*"][-1])
        for link in links_of(kind)
        if link.by_labels
    ]


class _Targets:
    """The relabelled objects of one kind."""

    def __init__(self, key: str, relabelled: Relabelled) -> None:
        self._key = key
        self._relabelled = relabelled

    def may_be_selected_in(self, text: str, field: str) -> bool:
        """False only if the text cannot hold such a selector, which spares reading most objects."""
        # An escape, an alias or base64 could spell the key in a way that no search finds.
        if "\\" in text or "&" in text or "!!" in text:
            return True
        if field not in text:
            return False
        for following in text.split(self._key)[1:]:
            written = _WRITTEN_VALUE.match(following)
            if not written or written[1].lower() in self._former_words:
                return True
        return False

    def first_cut_off(
        self, owner: Resource, requirements: tuple[Requirement, ...]
    ) -> Resource | None:
        # Start from the rarest required label, so that no selector visits every object.
        narrowed = (
            [entry for value in r.values for entry in self._by_label.get((r.key, value), ())]
            for r in requirements
            if r.operator == "In"
        )
        for selected, before in min(narrowed, key=len, default=self._relabelled):
            if (
                all_hold(requirements, before)
                and not all_hold(requirements, selected.labels)
                and _reaches(owner, selected)
            ):
                return selected
        return None

    @cached_property
    def _former_words(self) -> set[str]:
        """How each former value starts. A selector may write an empty one as null."""
        values = {before.get(self._key) or "null" for _, before in self._relabelled}
        return {word[1].lower() for value in values if (word := re.match(_WORD, value))}

    @cached_property
    def _by_label(self) -> dict[tuple[str, str], Relabelled]:
        index: dict[tuple[str, str], Relabelled] = {}
        for entry in self._relabelled:
            for label in entry[1].items():
                index.setdefault(label, []).append(entry)
        return index


def _reaches(owner: Resource, selected: Resource) -> bool:
    if owner.kind not in _LOCAL or not owner.namespace or not selected.namespace:
        return True
    return owner.namespace == selected.namespace or bool(owner.get("spec", "namespaceSelector"))
