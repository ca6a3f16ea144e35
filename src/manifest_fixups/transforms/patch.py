"""JSON patches and strategic merge patches."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from manifest_fixups._errors import ConfigError, EditError
from manifest_fixups._kube import known, merge_shapes
from manifest_fixups._kube.paths import mapping_at, mappings_at
from manifest_fixups._kube.scope_tables import is_built_in
from manifest_fixups._model import values
from manifest_fixups._model.manifest import Manifest
from manifest_fixups._model.resource import Resource
from manifest_fixups._model.scopes import kind_defined_by
from manifest_fixups.transforms import _json_patch, _strategic_merge
from manifest_fixups.transforms._messages import failure
from manifest_fixups.transforms._target import Target, TargetLike


@dataclass(frozen=True)
class _Aimed:
    target: Target
    patch: Any


class Patch:
    """Apply one of `json` (RFC 6902), `merge` (strategic merge), `text` or `file` (either).

    A merge patch that has a kind and a name needs no target. With a target, they are ignored,
    unless `rename`. `create_parents` lets a JSON patch add below keys that are not there.
    """

    def __init__(
        self,
        target: TargetLike | None = None,
        *,
        json: Sequence[Mapping[str, Any]] | None = None,
        merge: Mapping[str, Any] | None = None,
        text: str | None = None,
        file: str | os.PathLike[str] | None = None,
        create_parents: bool = False,
        rename: bool = False,
        optional: bool = False,
    ) -> None:
        if [json, merge, text, file].count(None) != 3:
            raise ConfigError("a patch needs exactly one of json, merge, text and file")
        if merge is not None and not isinstance(merge, Mapping):
            raise ConfigError("a merge patch must be a mapping")
        if file is None and text is None:
            patches = [values.plain(merge if json is None else json)]
        else:
            parts = (
                values.parts_of(text or "")
                if file is None
                else values.parts_of_file(os.fspath(file))
            )
            patches = [value for value, _, _ in parts]
        if not patches:
            raise ConfigError("the patch is empty")
        for patch in patches:
            if json is not None or not isinstance(patch, dict):
                _json_patch.check_operations(patch)
        self._patches = [_aim(patch, target, rename, optional) for patch in patches]
        self._create_parents = create_parents

    def __call__(self, manifest: Manifest) -> None:
        shapes: dict[tuple[str, str], merge_shapes.Shape] = {}
        for aimed in self._patches:
            for resource in aimed.target.find(manifest):
                if isinstance(aimed.patch, dict) and aimed.patch.get("$patch") == "delete":
                    manifest.remove(resource)
                    continue
                with resource.edit() as body:
                    try:
                        if isinstance(aimed.patch, list):
                            new = _json_patch.apply_operations(
                                body, aimed.patch, self._create_parents
                            )
                        else:
                            if (type_ := (resource.api_version, resource.kind)) not in shapes:
                                shapes[type_] = _shape_of(resource, manifest)
                            new = _merged(body, aimed.patch, shapes[type_])
                    except EditError as error:
                        raise failure(resource, error.message) from None
                    if not isinstance(new, dict):
                        raise failure(resource, "the patch leaves no object")
                    if new is not body:
                        body.clear()
                        body.update(new)


def _aim(patch: Any, target: TargetLike | None, rename: bool, optional: bool) -> _Aimed:
    metadata = mapping_at(patch, "metadata")
    if not (isinstance(patch, dict) and patch.get("kind") and metadata.get("name")):
        return _Aimed(Target(target, optional), patch)
    if target is None:
        group = str(patch["apiVersion"]).rpartition("/")[0] if patch.get("apiVersion") else None
        identity = {field: metadata.get(field) or None for field in ("name", "namespace")}
        target = {"group": group, "kind": patch["kind"], **identity}
    if not rename:
        rest = {key: value for key, value in metadata.items() if key not in ("name", "namespace")}
        patch = {
            key: value
            for key, value in patch.items()
            if key not in ("apiVersion", "kind", "metadata")
        }
        patch |= {"metadata": rest} if rest else {}
    return _Aimed(Target(target, optional), patch)


def _merged(body: dict[str, Any], patch: dict[str, Any], shape: merge_shapes.Shape) -> Any:
    new = _strategic_merge.merge(body, patch, shape)
    if patch.get("$patch") == "replace":  # all but the identity
        identity = {
            k: v for k, v in mapping_at(body, "metadata").items() if k in ("name", "namespace")
        }
        head = {"apiVersion": body["apiVersion"], "kind": body["kind"]}
        new = {**head, **new, "metadata": {**identity, **mapping_at(new, "metadata")}}
    return new


def _shape_of(resource: Resource, manifest: Manifest) -> merge_shapes.Shape:
    if is_built_in(*resource.group_kind):
        return merge_shapes.built_in_shape(resource.api_version, resource.kind)
    for crd in manifest.select(group=known.CRD[0], kind=known.CRD[1]):
        if kind_defined_by(crd) == resource.group_kind:
            for version in mappings_at(crd.get("spec", "versions"), ["*"]):
                if version.get("name") == resource.version:
                    return merge_shapes.schema_shape(
                        mapping_at(version, "schema", "openAPIV3Schema")
                    )
    return merge_shapes.UNKNOWN
