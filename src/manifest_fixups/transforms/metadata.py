"""Sets and removes labels and annotations."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

from manifest_fixups import kube
from manifest_fixups._data import JsonObject
from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Manifest, Resource
from manifest_fixups._model.target import Target, TargetLike
from manifest_fixups.options import as_tuple
from manifest_fixups.transforms._pods import edit_pod_holders


class _Metadata:
    _field: ClassVar[str]

    def __init__(
        self,
        target: TargetLike,
        *,
        set: Mapping[str, str] | None = None,
        remove: Iterable[str] = (),
        pod_templates: bool = False,
        optional: bool = False,
        exclude: TargetLike | None = None,
    ) -> None:
        self._target = Target(target, exclude=exclude, optional=optional)
        self._set, self._remove = dict(set or {}), as_tuple(remove)
        self._pod_templates = pod_templates
        if not self._set and not self._remove:
            raise ConfigError("nothing to do: give set or remove")
        if both := self._set.keys() & self._remove:
            raise ConfigError(f"{min(both)} is both set and removed")
        require = kube.require_label if self._field == "labels" else kube.require_annotation
        for key, value in self._set.items():
            require(key, "" if kube.is_placeholder(value) else value)

    def __call__(self, manifest: Manifest) -> None:
        labels = self._field == "labels"
        found = self._target.find(manifest)
        for resource in found:
            for key, value in self._set.items():
                (resource.set_label if labels else resource.set_annotation)(key, value)
            for key in self._remove:
                (resource.remove_label if labels else resource.remove_annotation)(key)
        if self._pod_templates:
            edit_pod_holders(found, self._change_templates)

    def _change_templates(self, resource: Resource, body: JsonObject) -> None:
        for template in kube.pod_templates(body):
            self._change_template(resource, body, template)

    def _change_template(self, resource: Resource, body: JsonObject, template: JsonObject) -> None:
        old = kube.mapping_at(template, "metadata", self._field)
        new = {key: value for key, value in {**old, **self._set}.items() if key not in self._remove}
        selector = kube.mapping_at(body, "spec", "selector") if self._field == "labels" else None
        for requirement in kube.selector_requirements(selector):
            if requirement.holds(old) and not requirement.holds(new):
                problem = f"its selector needs the pod label {requirement.key} as it is"
                raise resource.error(f"{problem}, and selectors are never changed")
        if new != old:
            template["metadata"] = {**kube.mapping_at(template, "metadata"), self._field: new}


class Labels(_Metadata):
    """Set and remove labels.

    A selector is never changed, and a change that a workload's selector would not survive is an
    error.

    Args:
        target: The objects that it is aimed at.
        set: The keys and values to set.
        remove: The keys to remove.
        pod_templates: Change the pod templates too.
        exclude: Objects to leave out of the target.
        optional: The target may match nothing.
    """

    _field = "labels"


class Annotations(_Metadata):
    """Set and remove annotations.

    Args:
        target: The objects that it is aimed at.
        set: The keys and values to set.
        remove: The keys to remove.
        pod_templates: Change the pod templates too.
        exclude: Objects to leave out of the target.
        optional: The target may match nothing.
    """

    _field = "annotations"
