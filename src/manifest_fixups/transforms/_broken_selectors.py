"""Finds the selectors in a stream that a change of one label has cut off from their objects."""

from __future__ import annotations

from manifest_fixups._kube import label_selectors
from manifest_fixups._kube.paths import mappings_at
from manifest_fixups._kube.selecting_kinds import SELECTORS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import TypeAlias

    from manifest_fixups._kube.label_selectors import Requirement
    from manifest_fixups._model.manifest import Manifest
    from manifest_fixups._model.resource import Resource

    Relabelled: TypeAlias = list[tuple[Resource, Mapping[str, str]]]  # with the labels before

_REMEDY = "pass --instance-conflict keep, or stamp another key with --instance-label"
# These look beyond their own namespace only where they have a namespaceSelector.
_LOCAL = ("Service", "PodDisruptionBudget", "NetworkPolicy", "ServiceMonitor", "PodMonitor")


def warn_of_broken_selectors(manifest: Manifest, key: str, relabelled: Relabelled) -> None:
    by_kind: dict[str, Relabelled] = {}
    for entry in relabelled:
        by_kind.setdefault(entry[0].kind, []).append(entry)
    indexes: dict[str, dict[tuple[str, str], Relabelled]] = {}
    for owner in manifest:
        if owner.group_kind not in SELECTORS or not _may_hold(owner, key):
            continue
        for kind, requirements in _selectors_on(key, owner, by_kind):
            if kind not in indexes:
                indexes[kind] = _by_label(by_kind[kind])
            # Start from the rarest required label, so that no selector visits every object.
            narrowed = (
                [entry for value in r.values for entry in indexes[kind].get((r.key, value), ())]
                for r in requirements
                if r.operator == "In"
            )
            for selected, before in min(narrowed, key=len, default=by_kind[kind]):
                if (
                    label_selectors.all_hold(requirements, before)
                    and not label_selectors.all_hold(requirements, selected.labels)
                    and _reaches(owner, selected)
                ):
                    problem = f"selects {selected} by {key}, and no longer matches it"
                    manifest.warn(f"{problem}; {_REMEDY}", owner)
                    break


def _may_hold(owner: Resource, key: str) -> bool:
    """The key is written somewhere besides its own labels, or could be, by an escape or alias."""
    text = owner.text
    return "\\" in text or "&" in text or text.count(key) > (key in owner.labels)


def _selectors_on(
    key: str, owner: Resource, kinds: Mapping[str, object]
) -> Iterator[tuple[str, tuple[Requirement, ...]]]:
    for path, kind in SELECTORS[owner.group_kind]:
        if kind not in kinds or not _may_hold(owner, [s for s in path if s != "*"][-1]):
            continue
        direct = path.index("*") if "*" in path else len(path)
        for selector in mappings_at(owner.get(*path[:direct]), path[direct:]):
            requirements = label_selectors.from_object(selector)
            if any(requirement.key == key for requirement in requirements):
                yield kind, requirements


def _by_label(relabelled: Relabelled) -> dict[tuple[str, str], Relabelled]:
    index: dict[tuple[str, str], Relabelled] = {}
    for entry in relabelled:
        for label in entry[1].items():
            index.setdefault(label, []).append(entry)
    return index


def _reaches(owner: Resource, selected: Resource) -> bool:
    if owner.kind not in _LOCAL or not owner.namespace or not selected.namespace:
        return True
    return owner.namespace == selected.namespace or bool(owner.get("spec", "namespaceSelector"))
