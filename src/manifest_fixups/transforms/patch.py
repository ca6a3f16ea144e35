"""JSON patches and strategic merge patches."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from manifest_fixups import (
    ConfigError,
    EditError,
    JsonObject,
    JsonValue,
    Manifest,
    Resource,
    Target,
    TargetLike,
    analysis,
    kube,
    load_data,
    loads_data,
    plain_data,
)
from manifest_fixups.options import FilePath, as_tuple


@dataclass(frozen=True)
class KustomizeOptions:
    """The `options` of a kustomize patch: `allow_name_change` and `allow_kind_change`."""

    allow_name_change: bool = False
    allow_kind_change: bool = False


@dataclass(frozen=True)
class _TargetedPatch:
    target: Target
    patch: JsonValue


class Patch:
    """Apply one of `json` (RFC 6902), `merge` (strategic merge), `text` or `file` (either).

    A merge patch that has a kind and a name needs no `target`. With a target, they are ignored,
    unless `rename` is set. `create_parents` lets a JSON patch add below keys that are not there.
    `patch`, `path` and `options` are those of an entry of a kustomization's `patches`. With them,
    the target's fields are regular expressions. An `optional` patch may match nothing.
    """

    def __init__(
        self,
        target: TargetLike | None = None,
        *,
        json: Sequence[Mapping[str, JsonValue]] | None = None,
        merge: Mapping[str, JsonValue] | None = None,
        text: str | None = None,
        file: FilePath | None = None,
        create_parents: bool = False,
        rename: bool = False,
        optional: bool = False,
        patch: str | None = None,
        path: FilePath | None = None,
        options: KustomizeOptions | None = None,
    ) -> None:
        if [json, merge, text, file, patch, path].count(None) != 5:
            raise ConfigError("a patch needs exactly one of json, merge, text and file")
        if merge is not None and not isinstance(merge, Mapping):
            raise ConfigError("a merge patch must be a mapping")
        if patch is not None or path is not None:
            text, file, target = patch, path, _as_kustomize_reads(target)
        if file is not None or text is not None:
            patches = loads_data(text or "") if file is None else load_data(file)
        else:
            patches = [plain_data(merge if json is None else json)]
        if not patches:
            raise ConfigError("the patch is empty")
        for each in patches:
            if json is not None or not isinstance(each, dict):
                kube.require_json_patch(each)
        rename |= bool(options and (options.allow_name_change or options.allow_kind_change))
        self._patches = [_with_target(each, target, rename, optional) for each in patches]
        self._create_parents = create_parents

    def __call__(self, manifest: Manifest) -> None:
        definitions = cache(lambda: analysis.definitions(manifest))

        @cache
        def schema(kind: kube.Kind, version: str) -> JsonObject:
            crd = None if kube.is_built_in(*kind) else definitions().get(kind)
            return analysis.schema_of(crd, version) if crd else {}

        for each in self._patches:
            for resource in each.target.find(manifest):
                if isinstance(each.patch, list):
                    self._apply(resource, each.patch, {})
                elif each.patch.get("$patch") == "delete":
                    manifest.remove(resource)
                else:
                    self._apply(resource, each.patch, schema(resource.group_kind, resource.version))

    def _apply(self, resource: Resource, patch: JsonValue, schema: JsonObject) -> None:
        with resource.edit() as body:
            try:
                if isinstance(patch, list):
                    new = kube.json_patch(body, patch, create_parents=self._create_parents)
                else:
                    new = kube.strategic_merge(body, patch, schema=schema)
            except EditError as error:
                raise resource.error(error.message) from None
            if not isinstance(new, dict):
                raise resource.error("the patch leaves no object")
            if new is not body:
                body.clear()
                body.update(new)


def _as_kustomize_reads(target: TargetLike | None) -> TargetLike | None:
    """To kustomize, each field is a regular expression, and an empty one matches anything."""
    if not isinstance(target, Mapping):
        return target
    fields = {name: value for name, value in target.items() if value != ""}
    for name in fields.keys() - {"labels", "annotations"}:
        try:
            texts = as_tuple(fields[name])
            fields[name] = [t if re.fullmatch(r"[\w-]+", t) else re.compile(t) for t in texts]
        except re.error:
            raise ConfigError(
                f"the {name} of a kustomize target is no regular expression"
            ) from None
        if len(texts) == 1:
            [fields[name]] = fields[name]
    return fields


def _with_target(
    patch: JsonValue, target: TargetLike | None, rename: bool, optional: bool
) -> _TargetedPatch:
    metadata = kube.mapping_at(patch, "metadata")
    if not (isinstance(patch, dict) and patch.get("kind") and metadata.get("name")):
        return _TargetedPatch(Target(target, optional=optional), patch)
    if target is None:
        group = kube.group_kind(patch)[0] if patch.get("apiVersion") else None
        identity = {field: metadata.get(field) or None for field in ("name", "namespace")}
        target = {"group": group, "kind": patch["kind"], **identity}
    if not rename:
        rest = {key: value for key, value in metadata.items() if key not in ("name", "namespace")}
        patch = {k: v for k, v in patch.items() if k not in ("apiVersion", "kind", "metadata")}
        patch |= {"metadata": rest} if rest else {}
    return _TargetedPatch(Target(target, optional=optional), patch)
