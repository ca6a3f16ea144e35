"""Finds the selectors in a stream that a change of one label concerns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import NamedTuple, TypeAlias

from manifest_fixups._model import Manifest, Resource
from manifest_fixups._yaml.searches import may_mention
from manifest_fixups.analysis._references import partial_body
from manifest_fixups.kube import (
    Kind,
    LabelReference,
    Requirement,
    label_references,
    selector_requirements,
)
from manifest_fixups.kube._api.label_selectors import all_hold
from manifest_fixups.kube._references.finding import parts_that_select

# Each object whose label was changed, with the labels that it had before.
Relabelled: TypeAlias = list[tuple[Resource, Mapping[str, str]]]

# These look beyond their own namespace only where they have a namespaceSelector.
_LOCAL = ("Service", "PodDisruptionBudget", "NetworkPolicy", "ServiceMonitor", "PodMonitor")


class SelectorByLabel(NamedTuple):
    """A selector that goes by one label, and perhaps by others.

    Args:
        owner: The object that has it.
        reference: Where it is, and what kind it selects.
        on_label: What it asks of that label.
        candidates: The objects within its reach that meet all else that it asks.
    """

    owner: Resource
    reference: LabelReference
    on_label: tuple[Requirement, ...]
    candidates: list[Resource]


def cut_off_selectors(
    manifest: Manifest, key: str, relabelled: Relabelled
) -> Iterator[tuple[Resource, Resource]]:
    """Yield each object in `manifest` whose selector lost a match, with the object that it lost.

    `relabelled` pairs each object whose label `key` was changed with the labels that it had.
    """
    before = {resource.key: labels for resource, labels in relabelled}
    for selector in selectors_by_label(
        manifest, key, {resource.group_kind for resource, _ in relabelled}
    ):
        for candidate in selector.candidates:
            was_selected = all_hold(selector.on_label, before.get(candidate.key, candidate.labels))
            if was_selected and not all_hold(selector.on_label, candidate.labels):
                yield selector.owner, candidate
                break


def selectors_by_label(manifest: Manifest, key: str, kinds: set[Kind]) -> Iterator[SelectorByLabel]:
    """Yield the selectors in `manifest` that choose among objects of `kinds` by the label `key`."""
    index_of = cache(
        lambda kind: _by_label(resource for resource in manifest if resource.group_kind == kind)
    )
    selected = frozenset(kinds)
    for owner in manifest:
        parts = parts_that_select(owner.group_kind, selected)
        if not (parts and may_mention(owner.text, [key])):
            continue
        for reference in label_references(partial_body(owner, parts)):
            requirements = selector_requirements(reference.selector)
            on_label = tuple(requirement for requirement in requirements if requirement.key == key)
            if on_label and (reference.group, reference.kind) in kinds:
                others = [requirement for requirement in requirements if requirement.key != key]
                found = _meeting(others, index_of((reference.group, reference.kind)))
                yield SelectorByLabel(owner, reference, on_label, _within_reach(owner, found))


def _by_label(resources: Iterable[Resource]) -> dict[tuple[str, str] | None, list[Resource]]:
    """Index objects by each of their labels, and all of them under None."""
    index: dict[tuple[str, str] | None, list[Resource]] = {None: []}
    for resource in resources:
        for label in (None, *resource.labels.items()):
            index.setdefault(label, []).append(resource)
    return index


def _meeting(
    requirements: list[Requirement], index: dict[tuple[str, str] | None, list[Resource]]
) -> list[Resource]:
    # Start from the rarest required label, so that no selector visits every object.
    narrowed = (
        [found for value in requirement.values for found in index.get((requirement.key, value), ())]
        for requirement in requirements
        if requirement.operator == "In"
    )
    start = min(narrowed, key=len, default=index[None])
    return [resource for resource in start if all_hold(requirements, resource.labels)]


def _within_reach(owner: Resource, resources: list[Resource]) -> list[Resource]:
    is_local = resources and owner.kind in _LOCAL and owner.namespace
    if not is_local or owner.get("spec", "namespaceSelector"):
        return resources
    return [resource for resource in resources if resource.namespace in (None, owner.namespace)]
