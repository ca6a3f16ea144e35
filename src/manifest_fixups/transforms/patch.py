"""JSON patches and strategic merge patches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from manifest_fixups import analysis, kube
from manifest_fixups._data import JsonObject, JsonValue
from manifest_fixups._errors import ConfigError, EditError
from manifest_fixups._model import Manifest, Resource
from manifest_fixups._model.files import load_data, loads_data, plain_data
from manifest_fixups._model.target import Target, TargetLike
from manifest_fixups.options import FilePath, RunNamespace
from manifest_fixups.transforms._moving.following import Following
from manifest_fixups.transforms._moving.mentions import RunMentions
from manifest_fixups.transforms.kustomize_targets import KustomizeTarget, from_patch, from_target


@dataclass(frozen=True)
class KustomizeOptions:
    """The `options` of a kustomize patch: `allow_name_change` and `allow_kind_change`."""

    allow_name_change: bool = False
    allow_kind_change: bool = False


class Patch:
    """Apply a JSON patch or a strategic merge patch.

    If it changes a name or a namespace, references are updated.

    Args:
        target: The objects to patch. A merge patch that has a kind and a name needs none.
        exclude: Objects to leave out of the target.
        json: The operations of a JSON patch (RFC 6902).
        merge: A strategic merge patch.
        text: Either of them, as YAML.
        file: Either of them, in a file.
        create_parents: Let a JSON patch add below keys that are not there.
        rename: Apply a merge patch's kind and name, which are otherwise ignored.
        optional: The target may match nothing.
        patch: As in an entry of a kustomization's `patches`. The step then does what kustomize
            does.
        path: The same, in a file.
        options: The options of such an entry.
        namespace: For such an entry, a namespace that also counts as the default one.
        mentions: What to do with a word that may or may not be a name that the patch changes.
    """

    def __init__(
        self,
        target: TargetLike | None = None,
        *,
        exclude: TargetLike | None = None,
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
        namespace: RunNamespace = None,
        mentions: RunMentions = None,
    ) -> None:
        if [json, merge, text, file, patch, path].count(None) != 5:
            raise ConfigError("a patch needs exactly one of json, merge, text and file")
        if merge is not None and not isinstance(merge, Mapping):
            raise ConfigError("a merge patch must be a mapping")
        self._is_pasted = patch is not None or path is not None
        self._create_parents, self._mentions = create_parents, mentions
        if self._is_pasted:
            text, file = patch, path
        if file is not None or text is not None:
            patches = loads_data(text or "") if file is None else load_data(file)
        else:
            patches = [plain_data(merge if json is None else json)]
        patches = [item for patch in patches for item in _items_of(patch)]
        if not patches:
            raise ConfigError("the patch is empty")
        self._patches: list[tuple[Target | KustomizeTarget, JsonValue]] = []
        for operations in patches:
            if json is not None or not isinstance(operations, dict):
                kube.require_json_patch(operations)
            aimed = self._target_of(operations, target, exclude, optional, namespace)
            is_named = _names_an_object(operations) or (
                self._is_pasted and isinstance(operations, dict)
            )
            own = _without_identity(operations, options) if is_named and not rename else operations
            self._patches.append((aimed, own))

    def __call__(self, manifest: Manifest) -> None:
        definitions = cache(lambda: analysis.definitions(manifest))

        @cache
        def schema(kind: kube.Kind, version: str) -> JsonObject:
            crd = None if kube.is_built_in(*kind) else definitions().get(kind)
            return analysis.schema_of(crd, version) if crd else {}

        for target, patch in self._patches:
            following, is_merge = Following(self._mentions), isinstance(patch, dict)
            for resource in target.find(manifest):
                if is_merge and patch.get("$patch") == "delete":
                    manifest.remove(resource)
                    continue
                kind, before = resource.group_kind, (resource.namespace, resource.name)
                self._apply(resource, patch, schema(kind, resource.version) if is_merge else {})
                if kind == resource.group_kind and before != (resource.namespace, resource.name):
                    following.moves.record(manifest, resource, before)
            following.update_references(manifest)
            following.finish(manifest)

    def _target_of(
        self,
        patch: JsonValue,
        target: TargetLike | None,
        exclude: TargetLike | None,
        optional: bool,
        namespace: str | None,
    ) -> Target | KustomizeTarget:
        if self._is_pasted and isinstance(target, Mapping):
            return from_target(target, exclude, optional)
        if target is None and _names_an_object(patch):
            if self._is_pasted:
                return from_patch(patch, namespace, exclude, optional)
            group = kube.group_kind(patch)[0] if patch.get("apiVersion") else None
            identity = {
                field: patch["metadata"].get(field) or None for field in ("name", "namespace")
            }
            target = {"group": group, "kind": patch["kind"], **identity}
        return Target(target, exclude=exclude, optional=optional)

    def _apply(self, resource: Resource, patch: JsonValue, schema: JsonObject) -> None:
        with resource.edit() as body:
            try:
                if isinstance(patch, list):
                    new = kube.json_patch(
                        body,
                        patch,
                        create_parents=self._create_parents,
                        as_kustomize=self._is_pasted,
                    )
                else:
                    new = kube.strategic_merge(
                        body, patch, schema=schema, patch_items_first=self._is_pasted
                    )
            except EditError as error:
                raise resource.error(error.message) from None
            if not isinstance(new, dict):
                raise resource.error("the patch leaves no object")
            if resource.name and not kube.mapping_at(new, "metadata"):
                raise resource.error("the patch leaves no metadata; to delete the object, use drop")
            if self._is_pasted:
                _spell_annotations_as_strings(new)
            if new is not body:
                body.clear()
                body.update(new)


def _names_an_object(patch: JsonValue) -> bool:
    return bool(
        kube.mapping_at(patch).get("kind") and kube.mapping_at(patch, "metadata").get("name")
    )


def _without_identity(patch: JsonValue, options: KustomizeOptions | None) -> JsonValue:
    options = options or KustomizeOptions()
    ignored = ["apiVersion", "metadata"] + ([] if options.allow_kind_change else ["kind"])
    fixed = ["namespace"] if options.allow_name_change else ["namespace", "name"]
    metadata = {
        key: value for key, value in kube.mapping_at(patch, "metadata").items() if key not in fixed
    }
    rest = {key: value for key, value in patch.items() if key not in ignored}
    return rest | {"metadata": metadata} if metadata else rest


def _items_of(patch: JsonValue) -> list[JsonValue]:
    """Return the items of a patch that is a List, or else the patch alone."""
    is_list = kube.mapping_at(patch).get("kind") == "List" and isinstance(patch.get("items"), list)
    return list(patch["items"]) if is_list else [patch]


def _spell_annotations_as_strings(body: JsonObject) -> None:
    """Turn numbers and booleans among the annotations into strings, as kustomize does."""
    annotations = kube.mapping_at(body, "metadata", "annotations")
    for key, value in annotations.items():
        if isinstance(value, (int, float)):
            annotations[key] = str(value).lower()
