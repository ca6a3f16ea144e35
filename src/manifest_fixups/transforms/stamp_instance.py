"""Marks objects as one application's, so that what it no longer renders can be pruned."""

from __future__ import annotations

from manifest_fixups._errors import ConfigError, require_choice
from manifest_fixups._kube import known, names
from manifest_fixups.transforms._messages import failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from manifest_fixups._model.manifest import Manifest
    from manifest_fixups._model.resource import Resource

TRACKING_METHODS = ("label", "annotation", "annotation+label")
CONFLICT_POLICIES = ("overwrite", "keep", "error")


class StampInstance:
    """Set Argo CD's instance label, its tracking annotation, or both, in top-level metadata.

    CRDs and Namespaces marked Prune=false are skipped. `destination_namespace` goes into the
    tracking id of an object that has none, as it does in Argo CD.
    """

    def __init__(
        self,
        name: str,
        *,
        label: str = known.INSTANCE_LABEL,
        tracking: str = "label",
        conflict: str = "overwrite",
        installation_id: str | None = None,
        destination_namespace: str | None = None,
    ) -> None:
        require_choice("the tracking method", tracking, TRACKING_METHODS)
        require_choice("the conflict policy", conflict, CONFLICT_POLICIES)
        if not name or ":" in name or not name.isprintable():
            raise ConfigError("an instance name must be printable, not empty, and without ':'")
        if installation_id and tracking == "label":
            raise ConfigError("an installation id needs annotation or annotation+label tracking")
        self._name = name
        self._label = label
        self._value = names.shorten_label(name) if tracking == "annotation+label" else name
        self._tracking = tracking
        self._conflict = conflict
        self._installation_id = installation_id
        self._destination = destination_namespace or ""
        names.require_label(label, "" if tracking == "annotation" else self._value or "?")

    def __call__(self, manifest: Manifest) -> None:
        relabelled: list[tuple[Resource, Mapping[str, str]]] = []
        for resource in manifest:
            if resource.group_kind == known.CRD:
                manifest.note(resource, "not stamped: pruning a CRD deletes all its objects")
            elif resource.group_kind == known.NAMESPACE and is_prune_protected(resource):
                manifest.note(resource, "not stamped: marked Prune=false")
            else:
                if self._tracking != "label":
                    self._annotate(manifest, resource)
                if self._tracking == "annotation":
                    continue
                labels = resource.labels
                if self._should_set(manifest, resource, self._label, labels, self._value):
                    resource.set_label(self._label, self._value)
                    relabelled.append((resource, labels))
                elif labels[self._label] == self._value:
                    resource.set_label(self._label, self._value)  # quotes an unquoted 2024
        if relabelled:
            from manifest_fixups.transforms._broken_selectors import warn_of_broken_selectors

            warn_of_broken_selectors(manifest, self._label, relabelled)

    def _annotate(self, manifest: Manifest, resource: Resource) -> None:
        place = f"{resource.namespace or self._destination}/{resource.name}"
        stamps = {known.TRACKING_ID: f"{self._name}:{resource.group}/{resource.kind}:{place}"}
        if self._installation_id:
            stamps[known.INSTALLATION_ID] = self._installation_id
        for key, value in stamps.items():
            if self._should_set(manifest, resource, key, resource.annotations, value):
                resource.set_annotation(key, value)

    def _should_set(
        self, manifest: Manifest, resource: Resource, key: str, now: Mapping[str, str], value: str
    ) -> bool:
        if (current := now.get(key)) == value:
            return False
        if current and self._conflict == "keep":
            manifest.note(resource, f"keeps its own {key}")
            return False
        if current and self._conflict == "error":
            problem = f"already has another {key}; pass --instance-conflict overwrite or keep"
            raise failure(resource, problem)
        manifest.note(resource, f"{key} set to {value}")
        return True


def is_prune_protected(resource: Resource) -> bool:
    return "Prune=false" in known.sync_options(resource.annotations)
