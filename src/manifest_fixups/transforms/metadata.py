"""Sets and removes labels and annotations."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from manifest_fixups._errors import ConfigError, as_tuple
from manifest_fixups._kube import label_selectors, names, pods
from manifest_fixups._kube.paths import mapping_at
from manifest_fixups._model.manifest import Manifest
from manifest_fixups._model.resource import Resource
from manifest_fixups.transforms._messages import failure
from manifest_fixups.transforms._target import Target, TargetLike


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
    ) -> None:
        self._target = Target(target, optional)
        self._set, self._remove = dict(set or {}), as_tuple(remove)
        self._pod_templates = pod_templates
        if not self._set and not self._remove:
            raise ConfigError("nothing to do: give set or remove")
        for key in self._set.keys() & self._remove:
            raise ConfigError(f"{key} is both set and removed")
        require = names.require_label if self._field == "labels" else names.require_annotation
        for key, value in self._set.items():
            require(key, "" if names.is_placeholder(value) else value)

    def __call__(self, manifest: Manifest) -> None:
        labels = self._field == "labels"
        for resource in self._target.find(manifest):
            for key, value in self._set.items():
                (resource.set_label if labels else resource.set_annotation)(key, value)
            for key in self._remove:
                (resource.remove_label if labels else resource.remove_annotation)(key)
            if self._pod_templates and pods.may_hold_pods(resource.group_kind):
                with resource.edit() as body:
                    for template in pods.pod_templates(resource.group_kind, body):
                        self._change_template(resource, body, template)

    def _change_template(
        self, resource: Resource, body: dict[str, Any], template: dict[str, Any]
    ) -> None:
        old = mapping_at(template, "metadata", self._field)
        new = {key: value for key, value in {**old, **self._set}.items() if key not in self._remove}
        selector = mapping_at(body, "spec", "selector") if self._field == "labels" else None
        for requirement in label_selectors.from_object(selector):
            if requirement.holds(old) and not requirement.holds(new):
                problem = f"its selector needs the pod label {requirement.key} as it is"
                raise failure(resource, f"{problem}, and selectors are never changed")
        if new != old:
            template["metadata"] = {**mapping_at(template, "metadata"), self._field: new}


class Labels(_Metadata):
    """Set and remove labels: on pod templates too if asked, and never in a selector."""

    _field = "labels"


class Annotations(_Metadata):
    """Set and remove annotations, on pod templates too if asked."""

    _field = "annotations"
