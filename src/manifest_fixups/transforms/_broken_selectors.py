"""Finds the selectors in a stream that a change of one label has cut off from their objects."""

from __future__ import annotations

import re
from functools import cached_property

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
_WORD = r"([\w.-]+)"
# What follows a key in `matchLabels`. It does not follow one in `matchExpressions`.
_WRITTEN_VALUE = re.compile(rf"""["']?: +["']?{_WORD}""")


def warn_of_broken_selectors(manifest: Manifest, key: str, relabelled: Relabelled) -> None:
    by_kind: dict[str, Relabelled] = {}
    for entry in relabelled:
        by_kind.setdefault(entry[0].kind, []).append(entry)
    targets = {kind: _Targets(key, entries) for kind, entries in by_kind.items()}
    for owner in manifest:
        for path, kind in SELECTORS.get(owner.group_kind, ()):
            if kind not in targets or not targets[kind].may_be_selected_in(owner.text, path):
                continue
            for requirements in _selectors_on(key, owner, path):
                if selected := targets[kind].first_cut_off(owner, requirements):
                    problem = f"selects {selected} by {key}, and no longer matches it"
                    manifest.warn(f"{problem}; {_REMEDY}", owner)


class _Targets:
    """The relabelled objects of one kind."""

    def __init__(self, key: str, relabelled: Relabelled) -> None:
        self._key = key
        self._relabelled = relabelled

    def may_be_selected_in(self, text: str, path: tuple[str, ...]) -> bool:
        """A text search that spares reading most selectors. It errs only towards reading one."""
        if "\\" in text or "&" in text or "!!" in text:  # an escape, an alias, base64
            return True
        if (path[-2] if path[-1] == "*" else path[-1]) not in text:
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
                label_selectors.all_hold(requirements, before)
                and not label_selectors.all_hold(requirements, selected.labels)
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


def _selectors_on(
    key: str, owner: Resource, path: tuple[str, ...]
) -> Iterator[tuple[Requirement, ...]]:
    direct = path.index("*") if "*" in path else len(path)
    for selector in mappings_at(owner.get(*path[:direct]), path[direct:]):
        requirements = label_selectors.from_object(selector)
        if any(requirement.key == key for requirement in requirements):
            yield requirements


def _reaches(owner: Resource, selected: Resource) -> bool:
    if owner.kind not in _LOCAL or not owner.namespace or not selected.namespace:
        return True
    return owner.namespace == selected.namespace or bool(owner.get("spec", "namespaceSelector"))
