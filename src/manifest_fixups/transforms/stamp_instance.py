"""Marks objects as one application's, while every selector still selects what it did."""

from collections.abc import Mapping
from typing import Literal, TypeAlias, get_args

from manifest_fixups import kube
from manifest_fixups._data import JsonObject, dig
from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Manifest, Resource
from manifest_fixups.analysis._selectors import SelectorByLabel, selectors_by_label
from manifest_fixups.options import require_choice

# A selector of any other kind also reaches objects that are not in the stream, such as the pods of
# a workload, or the monitors and roles of other apps. Those would keep the former value.
_SELECTED_IN_THE_STREAM = ("Service", "Ingress")
Tracking: TypeAlias = Literal["label", "annotation", "annotation+label"]
Conflict: TypeAlias = Literal["overwrite", "keep", "error"]


def relabel(manifest: Manifest, resources: list[Resource], key: str, value: str) -> None:
    """Set a label on `resources`, and update the selectors that use it where that is safe.

    Where it is not, the selected objects keep their label.
    """
    changing = {resource.key: resource for resource in resources}
    kinds = {resource.group_kind for resource in resources}
    selectors = list(selectors_by_label(manifest, key, kinds))
    while True:
        disturbed = [
            (selector, _disturbed(selector, changing, key, value)) for selector in selectors
        ]
        following = [selector for selector, objects in disturbed if objects]
        stuck = [
            (selector, objects)
            for selector, objects in disturbed
            if objects and not _can_follow(selector, changing, key, value)
        ]
        if not stuck:
            break
        # An object that keeps its label may keep another selector from following, so look again.
        for selector, objects in stuck:
            for obj in objects:
                if changing.pop(obj.key, None):
                    manifest.note(obj, f"keeps its {key}, by which {selector.owner} selects")
    for resource in changing.values():
        resource.set_label(key, value)
        manifest.note(resource, f"{key} set to {value}")
    for selector in following:
        with selector.owner.edit() as body:
            _ask_for(dig(body, selector.reference.path), key, value)
        manifest.note(selector.owner, f"its selector follows {key}")


def _is_selected(selector: SelectorByLabel, key: str, value: str | None) -> bool:
    labels = {} if value is None else {key: value}
    return all(requirement.holds(labels) for requirement in selector.on_label)


def _disturbed(
    selector: SelectorByLabel, changing: dict[int, Resource], key: str, value: str
) -> list[Resource]:
    """Return the objects that a selector would lose or gain by the new label."""
    afterwards = _is_selected(selector, key, value)
    return [
        candidate
        for candidate in selector.candidates
        if candidate.key in changing
        and _is_selected(selector, key, candidate.labels.get(key)) != afterwards
    ]


def _can_follow(
    selector: SelectorByLabel, changing: dict[int, Resource], key: str, value: str
) -> bool:
    """Say whether a selector selects the very same objects once it asks for `value`."""
    first, *more = selector.on_label
    asks_for_one_value = not more and first.operator == "In" and len(first.values) == 1
    if not asks_for_one_value or selector.reference.kind not in _SELECTED_IN_THE_STREAM:
        return False
    if dig(selector.owner.get(*selector.reference.path[:-1]), ("namespaceSelector", "any")):
        return False
    return all(
        _is_selected(selector, key, candidate.labels.get(key))
        == (candidate.key in changing or candidate.labels.get(key) == value)
        for candidate in selector.candidates
    )


def _ask_for(selector: JsonObject, key: str, value: str) -> None:
    for labels in (selector, kube.mapping_at(selector, "matchLabels")):
        if key in labels:
            labels[key] = value
    for term in kube.mappings_at(selector, ("matchExpressions", "*")):
        if term.get("key") == key:
            term["values"] = [value]


class StampInstance:
    """Mark the objects as one application's, in their top-level metadata.

    CRDs, and Namespaces marked Prune=false, are skipped. A selector of the stream follows the label
    where that is safe. Otherwise the objects that it concerns keep their label.

    Args:
        name: The application's name.
        label: The key of the label.
        tracking: Argo CD's method: the label, the tracking annotation, or both.
        conflict: What to do where a chart sets that label itself.
        installation_id: Argo CD's own.
        destination_namespace: Goes into the tracking id of an object that has no namespace.
    """

    def __init__(
        self,
        name: str,
        *,
        label: str = kube.INSTANCE_LABEL,
        tracking: Tracking = "label",
        conflict: Conflict = "overwrite",
        installation_id: str | None = None,
        destination_namespace: str | None = None,
    ) -> None:
        require_choice("the tracking method", tracking, get_args(Tracking))
        require_choice("the conflict policy", conflict, get_args(Conflict))
        if not name or ":" in name or not name.isprintable():
            raise ConfigError("an instance name must be printable, not empty, and without ':'")
        if installation_id and tracking == "label":
            raise ConfigError("an installation id needs annotation or annotation+label tracking")
        self._name = name
        self._label = label
        self._value = kube.shorten_label(name) if tracking == "annotation+label" else name
        self._tracking = tracking
        self._conflict = conflict
        self._installation_id = installation_id
        self._destination = destination_namespace or ""
        kube.require_label(label, "" if tracking == "annotation" else self._value or "?")

    def __call__(self, manifest: Manifest) -> None:
        to_label = []
        for resource in manifest:
            if resource.group_kind == kube.CRD:
                manifest.note(resource, "not stamped: pruning a CRD deletes all its objects")
            elif resource.group_kind == kube.NAMESPACE and _is_prune_protected(resource):
                manifest.note(resource, "not stamped: marked Prune=false")
            else:
                if self._tracking != "label":
                    self._annotate(manifest, resource)
                if self._tracking != "annotation" and self._needs_label(manifest, resource):
                    to_label.append(resource)
        relabel(manifest, to_label, self._label, self._value)

    def _needs_label(self, manifest: Manifest, resource: Resource) -> bool:
        labels = resource.labels
        if labels.get(self._label) == self._value:
            # A name such as 2024 may stand there as a number, and needs its quotes.
            resource.set_label(self._label, self._value)
        return self._should_set(manifest, resource, self._label, labels, self._value)

    def _annotate(self, manifest: Manifest, resource: Resource) -> None:
        place = f"{resource.namespace or self._destination}/{resource.name}"
        stamps = {kube.TRACKING_ID: f"{self._name}:{resource.group}/{resource.kind}:{place}"}
        if self._installation_id:
            stamps[kube.INSTALLATION_ID] = self._installation_id
        for key, value in stamps.items():
            if self._should_set(manifest, resource, key, resource.annotations, value):
                resource.set_annotation(key, value)
                manifest.note(resource, f"{key} set to {value}")

    def _should_set(
        self, manifest: Manifest, resource: Resource, key: str, now: Mapping[str, str], value: str
    ) -> bool:
        if (current := now.get(key)) == value:
            return False
        if current and self._conflict == "keep":
            manifest.note(resource, f"keeps its own {key}")
            return False
        if current and self._conflict == "error":
            advice = "pass --instance-conflict overwrite or keep (in Python, conflict=)"
            problem = f"already has another {key}; {advice}"
            raise resource.error(problem)
        return True


def _is_prune_protected(resource: Resource) -> bool:
    handling = kube.Applier().handling(resource.group_kind, resource.annotations)
    return not (handling.pruned or handling.is_hook)
